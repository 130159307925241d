"""A function that is being edited. An edit may leave it broken, and `repair` makes it valid again.

A use that has lost its definition gets a stand-in: a new argument or, where callers fix the signature, the result of
a declared function. So a value that was real stays real, and never turns into null or poison.
"""

from splitter.cfg.dominators import Dominators
from splitter.cfg.graph import reachable, reversed_graph, successor_graph
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import BINARY_OPERATIONS, CASTS, Block, Instruction
from splitter.ir.types import TOKEN, VOID, FunctionType
from splitter.ir.values import Argument, Integer, Value

from .declarations import opaque_function
from .flaws import flaws_of
from .skeleton import Skeleton

_PURE = (
    BINARY_OPERATIONS
    | CASTS
    | {"alloca", "load", "getelementptr", "phi", "select", "icmp", "fcmp", "fneg", "freeze"}
    | {"extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector"}
)
_PURE_INTRINSICS = frozenset(
    {"coro.alloc", "coro.size", "coro.align", "coro.free", "coro.save", "coro.frame", "coro.is_in_ramp"}
)


class Declined(Exception):
    """These edits make no candidate that is worth running."""


class Body:
    """`users` and `skeleton` are as they stood at the last repair. A function `is_free` if nothing refers to it."""

    def __init__(self, function: Function, *, is_free: bool) -> None:
        self.function = function
        self.is_free = is_free
        function.name_values()
        self._replacements: dict[Value, Value] = {}
        self._removed: set[Value] = set()
        self._survey()
        self._flaws = flaws_of(function, self.skeleton)

    def _survey(self) -> None:
        self.users = self.function.users()
        self.skeleton = Skeleton(self.function, self.users)
        self.reachable = reachable(successor_graph(self.function.blocks), self.function.blocks[:1])

    def new_flaw(self) -> str:
        """What is wrong with the repaired function, and was not before; or nothing."""
        return min((flaw.description for flaw in flaws_of(self.function, self.skeleton) - self._flaws), default="")

    # Edits. The first two take effect at the next repair.

    def remove(self, value: Instruction | Block) -> None:
        self._removed.add(value)

    def replace(self, old: Value, new: Value) -> None:
        """An instruction that is replaced is also removed."""
        if old not in self._replacements and self.current(new) is not old:
            self._replacements[old] = new

    def current(self, value: Value) -> Value:
        while value in self._replacements:
            value = self._replacements[value]
        return value

    def end_with(self, block: Block, text: str, *operands: Value) -> None:
        """Gives the block another terminator."""
        builder = Builder(self.function, block.instructions.pop().location)
        builder.add(text, *operands)
        builder.append_to(block)

    def jump(self, block: Block, target: Block) -> None:
        self.end_with(block, "br label %_", target)

    # Repair. What was dead or constant before is left alone, since the fault may depend on it.

    def repair(self) -> None:
        function = self.function
        undecided = [block for block in function.blocks if not decided_successor(block.terminator)]
        function.blocks[:] = [block for block in function.blocks if block not in self._removed]
        function.replace(self._replacements)
        for block in undecided:
            if block not in self._removed and (target := decided_successor(block.terminator)):
                self.jump(block, target)
        self._drop_lost_blocks()
        self._drop(self._removed)
        self._match_phis_to_edges()
        self._drop_newly_dead()
        self._supply_stand_ins()
        self._replacements, self._removed = {}, set()
        self._survey()

    def _drop(self, instructions: set[Value]) -> None:
        for block in self.function.blocks:
            block.instructions = [kept for kept in block.instructions if kept not in instructions]

    def _drop_lost_blocks(self) -> None:
        blocks = self.function.blocks
        still = reachable(successor_graph(blocks), blocks[:1])
        if any(block in self.reachable and block not in still for block in blocks):
            blocks[:] = [block for block in blocks if block in still]

    def _match_phis_to_edges(self) -> None:
        """For a new edge the phi takes a copy of itself, which is in no block and so gets a stand-in."""
        for block, predecessors in reversed_graph(successor_graph(self.function.blocks)).items():
            for phi in block.phis:
                values = {source: value for value, source in phi.incoming}
                lacking = phi.copy()
                phi.operands = [each for source in predecessors for each in (values.get(source, lacking), source)]

    def _drop_newly_dead(self) -> None:
        live = live_instructions(
            self.function, [each for each in self.function.instructions() if each not in self.users]
        )
        self._drop({each for each in self.function.instructions() if each not in live})

    def _supply_stand_ins(self) -> None:
        function = self.function
        dominators = Dominators(successor_graph(function.blocks), function.blocks[:1])
        positions = {instruction: index for index, instruction in enumerate(function.instructions())}

        def is_available(value: Instruction, user: Instruction, position: int) -> bool:
            if value not in positions or value.type is VOID:
                return False
            place = user.operands[position + 1] if user.opcode == "phi" else user.block
            if not isinstance(place, Block) or place not in dominators:
                return True
            if value.block is place and user.opcode != "phi":
                return positions[value] < positions[user]
            return dominators.dominates(value.block, place)

        stand_ins: dict[Value, Value] = {}
        pointless: set[Value] = set()
        builder = Builder(function)
        for user in function.instructions():
            for position, value in enumerate(user.operands):
                if not isinstance(value, Instruction) or is_available(value, user, position):
                    continue
                if user.opcode == "debug" or user.intrinsic.startswith("lifetime."):
                    pointless.add(user)
                    continue
                if value not in stand_ins:
                    stand_ins[value] = self._stand_in(value, builder)
                user.operands[position] = stand_ins[value]
        builder.insert(function.blocks[0], 0)
        self._drop(pointless)

    def _stand_in(self, value: Value, builder: Builder) -> Value:
        if value.type is TOKEN:
            raise Declined(f"nothing can stand in for the token {value.ref}")
        if not self.is_free:
            callee = opaque_function(self.function.module, FunctionType(value.type, ()))
            return builder.call(f"call {value.type}", callee, name=value.ref)
        argument = Argument(value.type, self.function.fresh("%arg0"))
        self.function.header.arguments.append(argument)
        return argument


def is_pure(instruction: Instruction) -> bool:
    """Whether it can go once nothing uses its result."""
    if instruction.opcode == "call":
        return instruction.intrinsic in _PURE_INTRINSICS
    return instruction.opcode in _PURE and "volatile" not in instruction.form.flags


def live_instructions(function: Function, kept: list[Instruction]) -> set[Instruction]:
    """Those with an effect, those that are to be kept, and all that these need. Debug records need nothing."""
    present = set(function.instructions())
    waiting = [*kept, *(each for each in present if not is_pure(each))]
    live = set(waiting)
    while waiting:
        user = waiting.pop()
        for operand in user.operands if user.opcode != "debug" else ():
            if isinstance(operand, Instruction) and operand in present and operand not in live:
                live.add(operand)
                waiting.append(operand)
    return live


def decided_successor(terminator: Instruction) -> Block | None:
    """Where a branch on a constant goes."""
    if terminator.opcode not in ("br", "switch") or not isinstance(condition := terminator.operands[0], Integer):
        return None
    if terminator.opcode == "br":
        return terminator.successors[0 if condition.value else 1]
    (_, default), *cases = terminator.incoming
    return next((target for value, target in cases if value.ref == condition.ref), default)
