"""Which register does each value of a function get, and which locals need no bytes?

A local is *private* if it is only loaded and stored, at its start and as one scalar or vector type. Nothing else can
see it, so its value is kept as it is. In an ordinary function it is *promoted*: its register holds the value. A
coroutine's stays an object, since activations share it and its lifetime is checked, and is a *cell*: see `Allocation`.
"""

from __future__ import annotations

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.types import FloatType, IntType, PointerType, Type, VectorType
from splitter.ir.values import Argument, Constant, Global, Integer, Value

from .data import POISON, UNDEF, Registers
from .halts import NotModelled
from .program import Program

_HELD_WHOLE = (IntType, PointerType, FloatType, VectorType)


class Slots:
    """With `shares`, an instruction whose result is equal to an earlier value gets that one's register."""

    def __init__(self, program: Program, function: Function, is_coroutine: bool, shares: bool) -> None:
        self._program, self._function = program, function
        arguments = function.header.arguments
        self.of: dict[Value, int] = {argument: slot for slot, argument in enumerate(arguments, 1)}
        #: The registers at the start of a call.
        self.template: Registers = [POISON] * (1 + len(arguments))
        #: The constants that are addresses in thread-local variables, by their slots. They are those of thread 0.
        self.thread_locals: dict[int, int] = {}
        #: Allocas that have a lifetime.start.
        self.marked: set[Value] = set()
        #: Instructions that need no step, since they share the slot of a value that they are equal to.
        self.copies: set[Instruction] = set()

        instructions = [each for block in function.blocks for each in block.instructions if each.opcode != "debug"]
        self._assign(instructions)
        steps = [each for each in instructions if each.opcode == "getelementptr"] if shares else []
        in_place = [*filter(_stays_in_place, steps)]
        private, accesses = self._private_locals(instructions, in_place, is_coroutine)
        self.promoted: set[Value] = set() if is_coroutine else set(private)
        self.cells: set[Value] = set(private) if is_coroutine else set()
        if shares:
            self._share_parameters(private, accesses)
            for step in in_place:
                self._share(step, step.pointer)

    def _assign(self, instructions: list[Instruction]) -> None:
        slots, template = self.of, self.template
        constants: dict[tuple[str, str], int] = {}
        for instruction in instructions:
            if instruction.ref:
                slots[instruction] = len(template)
                template.append(UNDEF if instruction.opcode == "alloca" else POISON)
            operands = instruction.operands
            if instruction.opcode in CALLS:
                if instruction.intrinsic == "lifetime.start":
                    self.marked.add(instruction.marked)
                if type(instruction.callee) is Global:
                    _, *operands = operands
            for operand in operands:
                if isinstance(operand, Constant):
                    key = (operand.ref, operand.type.text)
                    if slot := constants.get(key) or constants.setdefault(key, self._add_constant(operand)):
                        slots[operand] = slot

    def _add_constant(self, constant: Constant) -> int:
        """No slot for one that cannot be worked out: that matters only if its instruction runs."""
        try:
            value = self._program.constant(constant)
        except (NotModelled, IRError):
            return 0
        if type(constant) is not Integer and self._program.is_thread_local(value):
            self.thread_locals[len(self.template)] = value
        self.template.append(value)
        return len(self.template) - 1

    def _private_locals(
        self, instructions: list[Instruction], in_place: list[Instruction], must_be_plain: bool
    ) -> tuple[dict[Value, Instruction], list[tuple[Instruction, Instruction]]]:
        """The addresses of those locals, each with its alloca; and the loads and stores of locals, each with that."""
        entry = self._function.blocks[0].instructions
        allocas: dict[Value, Instruction] = {each: each for each in entry if each.opcode == "alloca" and not each.count}
        for step in in_place:
            if step.pointer in allocas:
                allocas[step] = allocas[step.pointer]
        is_unrelated, seen = allocas.keys().isdisjoint, set()
        held: dict[Instruction, Type] = {}
        accesses = []
        for user in instructions:
            if is_unrelated(user.operands) or user in allocas or user.intrinsic.startswith("lifetime."):
                continue
            value = user if user.opcode == "load" else user.value if user.opcode == "store" else None
            if value is None or value in allocas:
                seen.update([allocas[operand] for operand in user.operands if operand in allocas])
                continue
            alloca = allocas[user.pointer]
            accesses.append((user, alloca))
            is_plain = not user.form.flags and 0 < user.form.align <= alloca.form.align
            is_whole = held.setdefault(alloca, value.type) == value.type and self._fits(value.type, alloca, is_plain)
            if not is_whole or (must_be_plain and not is_plain):
                seen.add(alloca)
        return {address: alloca for address, alloca in allocas.items() if alloca not in seen}, accesses

    def _fits(self, type_: Type, alloca: Instruction, is_plain: bool) -> bool:
        if not isinstance(type_, _HELD_WHOLE):
            return False
        layout, whole = self._program.layout, alloca.form.element_type
        return type_.text == whole.text or (is_plain and layout.store_size(type_) == layout.size(whole))

    def _share_parameters(
        self, private: dict[Value, Instruction], accesses: list[tuple[Instruction, Instruction]]
    ) -> None:
        """Unoptimised code puts each parameter in a local, and steps to first members. That is a third of it."""
        homes: dict[Value, Instruction] = {}
        changed, loads, entry = set(self.marked), [], self._function.blocks[0]
        for access, local in accesses:
            if local not in private or access.form.flags:
                changed.add(local)
            elif access.opcode == "load" and local in homes:
                loads.append((access, local))
            elif access.opcode == "store" and access.block is entry and type(access.value) is Argument:
                if homes.setdefault(local, access) is not access:
                    changed.add(local)
            else:
                changed.add(local)
        self.copies.update([store for local, store in homes.items() if local not in changed])
        for load, local in loads:
            if local not in changed:
                self._share(load, homes[local].value)

    def _share(self, instruction: Instruction, equal: Value) -> None:
        self.of[instruction] = self.of[equal]
        self.copies.add(instruction)


def _stays_in_place(step: Instruction) -> bool:
    """Whether a getelementptr gives its base, which is no constant and comes before it in the text."""
    for index in step.indices:
        if type(index) is not Integer or index.value:
            return False
    base = step.pointer
    is_earlier = type(base) is Argument or (isinstance(base, Instruction) and base.line < step.line)
    return is_earlier and isinstance(step.type, PointerType)
