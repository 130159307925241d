"""A function that is being edited. An edit may leave it broken, and `repair` makes it valid again.

A use that has lost its definition gets a stand-in: a new argument or, where callers fix the signature, the result of
a declared function. So a value that was real stays real, and never turns into null or poison.
"""

from functools import cache

from splitter.cfg.dominance_violations import dominance_violations
from splitter.cfg.edit import end_with, match_phis_to_edges, remove_unreachable_blocks
from splitter.cfg.fold import decided_successor
from splitter.cfg.graph import reachable, reachable_blocks, successor_graph
from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import COMPUTATIONS, Block, Instruction
from splitter.ir.intrinsics import INTRINSICS
from splitter.ir.types import TOKEN, VOID
from splitter.ir.values import Argument, Value

from .declarations import opaque_value
from .flaws import flaws_of
from .skeleton import Skeleton

_PURE = COMPUTATIONS | {"alloca", "load", "phi", "freeze"}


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
        self.reachable = reachable_blocks(self.function)

    def new_flaw(self) -> str:
        """What is wrong with the repaired function, and was not before; or nothing."""
        return min((flaw.description for flaw in flaws_of(self.function, self.skeleton) - self._flaws), default="")

    # Edits. The first two take effect at the next repair.

    def remove(self, *values: Instruction | Block) -> None:
        self._removed.update(values)

    def replace(self, old: Value, new: Value) -> None:
        """An instruction that is replaced is also removed."""
        if old not in self._replacements and self.current(new) is not old:
            self._replacements[old] = new

    def current(self, value: Value) -> Value:
        while value in self._replacements:
            value = self._replacements[value]
        return value

    def jump(self, block: Block, target: Block) -> None:
        end_with(self.function, block, "br label %_", target)

    # Repair. What was dead or constant before is left alone, since the fault may depend on it.

    def repair(self) -> None:
        function = self.function
        undecided = [block for block in function.blocks if not decided_successor(block.terminator)]
        function.blocks[:] = [block for block in function.blocks if block not in self._removed]
        function.replace(self._replacements)
        for block in undecided:
            if block not in self._removed and (target := decided_successor(block.terminator)):
                self.jump(block, target)
        if not (self.reachable - reachable_blocks(function)).isdisjoint(function.blocks):
            remove_unreachable_blocks(function)
        function.remove(each for each in function.instructions() if each in self._removed)
        lacking = cache(Instruction.copy)  # a copy of the phi is in no block, and so gets a stand-in
        match_phis_to_edges(successor_graph(function.blocks), lambda phi, *_: lacking(phi))
        live = live_instructions(function, [each for each in function.instructions() if each not in self.users])
        function.remove(each for each in function.instructions() if each not in live)
        self._supply_stand_ins()
        self._replacements, self._removed = {}, set()
        self._survey()

    def _supply_stand_ins(self) -> None:
        function = self.function
        stand_ins: dict[Value, Value] = {}
        builder = Builder(function)

        def supply(uses: list[tuple[Instruction, int]]) -> None:
            pointless = {user for user, _ in uses if user.opcode == "debug" or user.intrinsic.startswith("lifetime.")}
            for user, position in uses:
                if user not in pointless:
                    value = user.operands[position]
                    stand_ins[value] = stand_ins.get(value) or self._stand_in(value, builder)
                    user.operands[position] = stand_ins[value]
            builder.insert(function.blocks[0], 0)
            function.remove(pointless)

        defined = {instruction for instruction in function.instructions() if instruction.type is not VOID}
        supply(
            [
                (user, position)
                for user in function.instructions()
                for position, value in enumerate(user.operands)
                if isinstance(value, Instruction) and value not in defined
            ]
        )
        supply([(each.use, position) for each in dominance_violations(function) for position in each.positions()])

    def _stand_in(self, value: Value, builder: Builder) -> Value:
        if value.type is TOKEN:
            raise Declined(f"nothing can stand in for the token {value.ref}")
        if not self.is_free:
            return opaque_value(builder, value)
        argument = Argument(value.type, self.function.fresh("%arg0"))
        self.function.header.arguments.append(argument)
        return argument


def is_pure(instruction: Instruction) -> bool:
    """Whether it can go once nothing uses its result."""
    if instruction.opcode == "call":
        return instruction.intrinsic in INTRINSICS and INTRINSICS[instruction.intrinsic].is_pure
    return instruction.opcode in _PURE and "volatile" not in instruction.form.flags


def live_instructions(function: Function, kept: list[Instruction]) -> set[Instruction]:
    """Those with an effect, those that are to be kept, and all that these need. Debug records need nothing."""
    present = set(function.instructions())

    def needed(user: Instruction) -> list[Instruction]:
        operands = user.operands if user.opcode != "debug" else []
        return [operand for operand in operands if isinstance(operand, Instruction) and operand in present]

    return reachable(needed, [*kept, *(each for each in present if not is_pure(each))])
