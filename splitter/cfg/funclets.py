"""Which Windows funclets does an unwind edge leave? A change to any terminator invalidates the answer.

An edge leaves its own pad and each enclosing one, up to the pad that also encloses its destination. LLVM's verifier
wants all edges that leave a pad to go to the same place.
"""

from collections.abc import Iterable

from splitter.ir.function import Function
from splitter.ir.instructions import PADS, Block, Instruction
from splitter.ir.values import Value

_UNWINDING = frozenset({"invoke", "catchswitch", "cleanupret"})
_FUNCLET_PADS = PADS - {"landingpad"}


def funclet_exits(function: Function) -> dict[Instruction, list[Instruction]]:
    """For each pad that some unwind edge leaves, the terminators of those edges, in the order of the text."""
    exits: dict[Instruction, list[Instruction]] = {}
    enclosing: dict[Value, Iterable[Instruction]] = {}
    parents: dict[Block | None, Value | None] = {}
    for block in function.blocks:
        edge = block.instructions[-1]
        if edge.opcode not in _UNWINDING or (owner := _owner(edge)) is None:
            continue
        if owner not in enclosing:
            enclosing[owner] = enclosing_pads(owner)
        destination = edge.unwind_destination
        if destination not in parents:
            entered = destination.pad if destination else None
            parents[destination] = entered.parent_pad if entered and entered.opcode != "landingpad" else None
        for pad in enclosing[owner]:
            if pad is parents[destination]:
                break
            exits.setdefault(pad, []).append(edge)
            if edge.opcode == "catchswitch" and destination is None:
                break  # it cannot say that it never unwinds, so its `to caller` binds only its own handlers
    return exits


def enclosing_pads(innermost: Value | None) -> Iterable[Instruction]:
    """A pad and those around it. Ill-formed pads that enclose each other come once."""
    pads: dict[Instruction, None] = {}
    pad = innermost
    while type(pad) is Instruction and pad.opcode in _FUNCLET_PADS and pad not in pads:
        pads[pad] = None
        pad = pad.parent_pad
    return pads


def _owner(terminator: Instruction) -> Value | None:
    """The pad that a terminator unwinds from, if it stands in a funclet."""
    if terminator.opcode == "catchswitch":
        return terminator
    if terminator.opcode == "cleanupret":
        return terminator.from_pad
    return terminator.funclet
