"""Which instructions make a function a coroutine? Any edit invalidates the answer.

They are its id, the allocation of its frame, coro.begin, each suspend with the branch on it, the release of the
frame and the normal coro.end. In an ordinary function all of these are empty.
"""

from collections.abc import Iterator, Mapping

from splitter.analysis.shape import Shape, is_unwinding
from splitter.cfg.graph import distances, reachable
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, CASTS, Block, Instruction
from splitter.ir.types import IntType
from splitter.ir.values import Value

_PASSES_ON = CASTS | {"icmp", "phi", "extractvalue", "xor"}


class Skeleton:
    def __init__(self, function: Function, users: Mapping[Value, list[Instruction]]) -> None:
        #: The graph without its unwind edges.
        self.flow = {block: normal_successors(block) for block in function.blocks}
        normal = reachable(self.flow, function.blocks[:1])
        shape = Shape(function)

        def passed_on(value: Instruction) -> list[Instruction]:
            is_passed_on = value.opcode in _PASSES_ON or value.intrinsic.startswith("coro.")
            return users.get(value, []) if is_passed_on else []

        self.ids, self.begins, self.suspends = shape.ids, shape.begins, shape.suspends
        self.ends = [end for end in shape.ends if not is_unwinding(end)]

        set_up = distances(_needed_for_frame, [*self.ids, *self.begins])
        self.allocations = [call for call in set_up if call.opcode in CALLS and not call.intrinsic]

        self.frees = [free for free in shape.calls["coro.free"] if free.block in normal]
        freeing = distances(passed_on, self.frees)
        self.releases = [call for call in freeing if call.opcode in CALLS and not call.intrinsic]

        deciding = {suspend: distances(passed_on, [suspend]) for suspend in self.suspends}
        #: The branches on each suspend's result.
        self.decisions = {
            suspend: [branch for branch in found if branch.opcode in ("br", "switch")]
            for suspend, found in deciding.items()
        }

        #: What may go only together with its block or its suspend point.
        self.pinned = {*set_up, *self.suspends, *self.ends, *shape.calls["coro.async.resume"]}
        self.pinned.update(each for each in freeing if each.opcode != "icmp" and not each.successors)
        self.pinned.update(self.releases)
        for suspend, found in deciding.items():
            if self.decisions[suspend]:
                self.pinned.update(each for each in found if each.opcode in _PASSES_ON | {"br", "switch"})


def normal_successors(block: Block) -> list[Block]:
    unwinding = block.terminator.unwind_destination
    return [successor for successor in block.successors if successor is not unwinding]


def _needed_for_frame(instruction: Instruction) -> Iterator[Instruction]:
    """Of an allocator's arguments only the sizes count, and a load's address is none of the frame's business."""
    for operand in instruction.operands:
        is_allocator = instruction.opcode in CALLS and not instruction.intrinsic
        is_beside = instruction.opcode == "load" or (is_allocator and not isinstance(operand.type, IntType))
        if isinstance(operand, Instruction) and not is_beside:
            yield operand
