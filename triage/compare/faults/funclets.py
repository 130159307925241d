"""Which pads are left by unwind edges that disagree on where to go?

An edge leaves its own pad and each enclosing one, up to the pad that also encloses its destination.
"""

from collections import defaultdict
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.values import Value


class Disagreement(NamedTuple):
    """`exits` are the terminators whose unwind edges leave the pad."""

    pad: Instruction
    exits: list[Instruction]


def disagreements(function: Function) -> list[Disagreement]:
    exits: dict[Instruction, list[Instruction]] = defaultdict(list)
    for block in function.blocks:
        terminator = block.terminator
        destination = terminator.unwind_destination
        target = destination.pad if destination else None
        outside = _parent(target) if target else None
        pad = _owner(terminator)
        left: set[Instruction] = set()
        while pad is not None and pad is not outside and pad not in left:
            left.add(pad)
            exits[pad].append(terminator)
            # A catchswitch cannot say that it never unwinds, so its `to caller` binds only its own handlers.
            pad = None if terminator.opcode == "catchswitch" and destination is None else _parent(pad)
    return [
        Disagreement(pad, leaving)
        for pad, leaving in exits.items()
        if len({terminator.unwind_destination for terminator in leaving}) > 1
    ]


def _owner(terminator: Instruction) -> Instruction | None:
    """The pad that a terminator unwinds from, if it can unwind and stands in a funclet."""
    if terminator.opcode == "catchswitch":
        return terminator
    if terminator.opcode == "cleanupret":
        return _as_pad(terminator.operands[0])
    bundle = terminator.bundle("funclet") if terminator.opcode == "invoke" else None
    return _as_pad(bundle[0]) if bundle else None


def _parent(pad: Instruction) -> Instruction | None:
    return None if pad.opcode == "landingpad" else _as_pad(pad.operands[0])


def _as_pad(value: Value) -> Instruction | None:
    is_pad = isinstance(value, Instruction) and value.opcode in ("cleanuppad", "catchpad", "catchswitch")
    return value if is_pad and isinstance(value, Instruction) else None
