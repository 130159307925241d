"""A function, compiled to closures one block at a time as control first gets there.

Every value has a slot in a list of registers. A block is cut into segments at its calls. A segment is a run of
steps, which only change registers and memory, and an exit, which says what segment comes next.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Block, Instruction
from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import FloatType, IntType, PointerType, VectorType
from splitter.ir.values import Argument, Constant, Global, Integer, Value

from .data import POISON, UNDEF, Datum, Registers
from .halts import NotModelled
from .program import has_coroutine_body
from .snippets import described

if TYPE_CHECKING:
    from .fusing import Fused
    from .processor import Processor

Step: TypeAlias = Callable[[Registers], None]
Leave: TypeAlias = "Callable[[Registers], Segment | None]"
Compiler: TypeAlias = "Callable[[Code, Segment, Block, int], None]"
#: The register that takes results which nothing reads.
SCRATCH = 0


class Segment:
    """`sources` has the instruction of each step, and then that of the exit."""

    __slots__ = ("cost", "fused", "heat", "leave", "sources", "steps")

    def __init__(self, leave: Leave, source: Instruction | None = None, steps: tuple[Step, ...] = ()) -> None:
        self.steps = steps
        self.leave = leave
        self.sources = [source] * (len(steps) + 1)
        self.cost = 1
        #: How often it has run step by step, and what stands in for it once that is often enough.
        self.heat = 0
        self.fused: Fused | None = None


class Site:
    """A call: where its result goes, and where control goes on when it returns or unwinds."""

    #: Of an intrinsic that calls a function: the first of its arguments that it passes on.
    first_argument = 0
    #: As the call states it. None if it is made from outside or by an intrinsic, and so has the usual one.
    convention: str | None = None

    def __init__(
        self, code: Code | None, call: Instruction | None, result: int, normal: Segment | None, unwind: Segment | None
    ) -> None:
        self.code = code
        self.call = call
        self.result = result
        self.normal = normal
        self.unwind = unwind
        #: For the world: what it has worked out about each unknown callee.
        self.effects: dict[str, Any] = {}

    @cached_property
    def attributes(self) -> list[str]:
        return self.code.function.module.expand(self.call.form.attributes) if self.code and self.call else []


class Jump(NamedTuple):
    target: Segment
    #: For the phis: pairs of a slot and the slot that it gets its value from.
    moves: Sequence[tuple[int, int]] = ()


class Branch(NamedTuple):
    condition: int
    taken: Segment
    other: Segment


class Call(NamedTuple):
    callee: str
    site: Site
    arguments: Sequence[int]


class Return(NamedTuple):
    result: int | None


class Code:
    def __init__(self, processor: Processor, function: Function, compile_segment: Compiler) -> None:
        self.processor = processor
        self._compile_segment = compile_segment
        self.function = function
        self.is_coroutine = processor.program.coroutines.get(function.ref) is function
        if not self.is_coroutine and has_coroutine_body(function):
            raise NotModelled(f"{function.ref}, which is neither split nor a whole coroutine")
        self.clone = processor.program.clone_name(function.ref)
        self.is_part = processor.program.origin_of(function) is not None
        self.parameter_count = len(function.header.arguments)
        self.slots: dict[Value, int] = {argument: 1 + n for n, argument in enumerate(function.header.arguments)}
        self.template: Registers = [POISON] * (1 + self.parameter_count)
        #: Allocas that are only loaded and stored whole. Their registers hold their contents.
        self.promoted: set[Value] = set() if self.is_coroutine else _scalar_allocas(function)
        #: Instructions that need no step, since they share the slot of a value that they are equal to.
        self.copies: set[Instruction] = set()
        #: Allocas that have a lifetime.start.
        self.marked: set[Value] = set()
        #: The constants that are addresses in thread-local variables, by their slots. They are those of thread 0.
        self.thread_locals: dict[int, int] = {}
        #: For `remembered`.
        self.notes: dict[object, Any] = {}
        self._afters: dict[Instruction, Segment] = {}
        self._positions: dict[Instruction, int] = {}
        self._starts: dict[Block, Segment] = {}
        self._assign_slots()
        if not (self.is_coroutine or self.is_part or processor.is_pedantic):
            self._share_slots()
        self.entry = self.start_of(function.blocks[0])
        self.byval = [
            (self.slots[argument], argument, function.module.parse_type(copied))
            for argument in function.header.arguments
            if (copied := attribute_argument(argument.attributes, "byval"))
        ]
        is_plain = not (self.is_coroutine or self.clone or self.byval or function.header.type.variadic)
        if is_plain and not processor.is_pedantic:
            processor.plain_functions[function.ref] = self

    @cached_property
    def is_nounwind(self) -> bool:
        return "nounwind" in self.function.attributes

    @cached_property
    def flushes_denormals(self) -> bool:
        modes = [word for word in self.function.attributes if word.startswith(('"denormal-fp-math', "denormal_fpenv"))]
        return any(re.search("preserve|positive|dynamic", mode) for mode in modes)

    @cached_property
    def expected_conventions(self) -> set[str]:
        """Of a coroutine or a part of one: those with which the holder of a handle or a continuation calls."""
        program = self.processor.program
        origin = self.function if self.is_coroutine else program.origin_of(self.function)
        return program.resume_conventions(origin) if origin else {self.function.header.convention}

    def _assign_slots(self) -> None:
        slots, template, promoted = self.slots, self.template, self.promoted
        constants: dict[tuple[str, str], int] = {}
        for instruction in self.function.instructions():
            if instruction.ref:
                slots[instruction] = len(template)
                template.append(UNDEF if instruction.opcode == "alloca" else POISON)
            operands = instruction.operands
            if instruction.opcode in CALLS:
                if instruction.intrinsic == "lifetime.start":
                    self.marked.add(instruction.marked)
                if type(instruction.callee) is Global:
                    _, *operands = operands
            elif instruction.opcode == "debug":
                continue
            for operand in operands:
                if isinstance(operand, Constant):
                    key = (operand.ref, operand.type.text)
                    if key not in constants:
                        try:
                            template.append(self.processor.program.constant(operand))
                        except (NotModelled, IRError):
                            continue  # it matters only if its instruction runs
                        constants[key] = len(template) - 1
                        if self.processor.program.is_thread_local(template[-1]):
                            self.thread_locals[constants[key]] = template[-1]
                    slots[operand] = constants[key]
                elif operand in promoted and not _uses_whole(instruction, operand):
                    promoted.discard(operand)

    def _share_slots(self) -> None:
        """Unoptimised code puts each parameter in a local, and steps to first members. That is a third of it."""
        slots, promoted, entry = self.slots, self.promoted, self.function.blocks[0]
        homes: dict[Value, Instruction] = {}
        changed, readers = set(self.marked), []
        for instruction in self.function.instructions():
            opcode = instruction.opcode
            if opcode == "getelementptr":
                if _stays_in_place(instruction):
                    readers.append(instruction)
            elif opcode in ("load", "store") and (local := instruction.pointer) in promoted:
                if instruction.form.flags:
                    changed.add(local)
                elif opcode == "load" and local in homes:
                    readers.append(instruction)
                elif opcode == "store" and instruction.block is entry and type(instruction.value) is Argument:
                    if homes.setdefault(local, instruction) is not instruction:
                        changed.add(local)
                else:
                    changed.add(local)
        self.copies.update(store for local, store in homes.items() if local not in changed)
        for reader in readers:
            source = reader.pointer
            if reader.opcode == "load":
                if source in changed:
                    continue
                source = homes[source].value
            slots[reader] = slots[source]
            self.copies.add(reader)

    def slot(self, value: Value) -> int:
        if value not in self.slots:
            self.processor.program.constant(value)  # raises what it did before
        return self.slots[value]

    def result(self, instruction: Instruction) -> int:
        return self.slots.get(instruction, SCRATCH)

    def start_of(self, block: Block) -> Segment:
        if block not in self._starts:
            self._starts[block] = self.continuation(block, len(block.phis))
        return self._starts[block]

    def after(self, call: Instruction) -> Segment:
        """Where control goes when the call returns."""
        if call not in self._afters:
            if call.opcode in ("invoke", "callbr"):
                self._afters[call] = self.edge(call.block, call.successors[0])
            else:
                self._afters[call] = self.continuation(call.block, self._position(call) + 1)
        return self._afters[call]

    def _position(self, instruction: Instruction) -> int:
        if instruction not in self._positions:
            self._positions.update(zip(instruction.block.instructions, itertools.count()))
        return self._positions[instruction]

    def continuation(self, block: Block, position: int) -> Segment:
        """From one instruction on. It compiles itself when it first runs."""

        def compile_first(registers: Registers) -> Segment:
            self._compile_segment(self, segment, block, position)
            return segment

        segment = Segment(compile_first, block.instructions[position])
        segment.cost = 0
        return segment

    def edge(self, source: Block, target: Block) -> Segment:
        """The start of `target`, with its phis set as for a branch from `source`."""
        start = self.start_of(target)
        if target.instructions[0].opcode != "phi":
            return start
        moves: list[tuple[int, int]] = []

        def set_phis(registers: Registers) -> Segment:
            if not moves:
                moves.extend((self.slots[phi], self.slot(_incoming(phi, source))) for phi in target.phis)
            for slot, value in [(slot, registers[origin]) for slot, origin in moves]:
                registers[slot] = value
            return start

        return Segment(described(set_phis, Jump(start, moves)), target.instructions[0])

    def values(self, operands: list[Value]) -> Callable[[Registers], list[Datum]]:
        slots = [self.slot(operand) for operand in operands]
        return lambda registers: [registers[slot] for slot in slots]


#: What compiles one instruction. One that does nothing has no step.
StepMaker: TypeAlias = Callable[[Code, Instruction], Step | None]
ExitMaker: TypeAlias = Callable[[Code, Instruction], Leave]


def _stays_in_place(step: Instruction) -> bool:
    """Whether a getelementptr gives its base, which is no constant and comes before it in the text."""
    base = step.pointer
    is_earlier = type(base) is Argument or (isinstance(base, Instruction) and base.line < step.line)
    is_zero = all(type(index) is Integer and not index.value for index in step.indices)
    return is_earlier and is_zero and isinstance(step.type, PointerType)


def _incoming(phi: Instruction, source: Block) -> Value:
    return phi.incoming_values[phi.incoming_blocks.index(source)]


def _scalar_allocas(function: Function) -> set[Value]:
    return {
        alloca
        for alloca in function.blocks[0].instructions
        if alloca.opcode == "alloca"
        and alloca.count is None
        and isinstance(alloca.form.element_type, IntType | PointerType | FloatType | VectorType)
    }


def _uses_whole(user: Instruction, alloca: Value) -> bool:
    assert isinstance(alloca, Instruction)
    held = alloca.form.element_type.text
    if user.opcode == "load":
        return user.type.text == held
    if user.opcode == "store":
        return user.value is not alloca and user.value.type.text == held
    return user.intrinsic.startswith("lifetime.")
