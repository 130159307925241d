"""Edits of exception handling, for landing pads and for funclets."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from splitter.cfg.dominators import Dominators
from splitter.cfg.edit import end_with, set_unwind_destination
from splitter.cfg.graph import successor_graph
from splitter.ir.instructions import Block, Instruction

from ..body import Body
from ..draft import Edit
from ..flaws import is_dead_end


def invokes(body: Body) -> Iterator[Edit]:
    """invoke void @f() to label %next unwind label %pad   ->   call void @f(); br label %next"""
    for block in body.function.blocks:
        if block.terminator.opcode == "invoke":
            yield partial(_unwind_to, body, block.terminator, None)


def funclets(body: Body) -> Iterator[Edit]:
    """Takes a cleanup or a catchswitch out of its chain: what unwound to it then unwinds to where it did."""
    sources: dict[Block | None, list[Instruction]] = defaultdict(list)
    for block in body.function.blocks:
        sources[block.terminator.unwind_destination].append(block.terminator)

    def skip(block: Block, way_out: Instruction | None) -> None:
        destination = way_out.unwind_destination if way_out else None
        for source in sources.pop(block, []):
            _unwind_to(body, source, destination)
            sources[destination].append(source)

    for block in body.function.blocks:
        pad = block.pad
        if pad and pad.opcode == "catchswitch":
            yield partial(skip, block, pad)
        elif pad and pad.opcode == "cleanuppad":
            returns = [user for user in body.users.get(pad, []) if user.opcode == "cleanupret"]
            yield partial(skip, block, returns[0] if returns else None)


def handlers(body: Body) -> Iterator[Edit]:
    """Removes one of the handlers of a catchswitch."""
    for block in body.function.blocks:
        switch = block.terminator
        if switch.opcode == "catchswitch" and len(_handlers(switch)) > 1:
            for handler in _handlers(switch):
                yield partial(_remove_handler, body, switch, handler)


def resumed_exceptions(body: Body) -> Iterator[Edit]:
    """Resumes the very value that the landing pad gave, which clang takes apart, stores, and builds again."""
    blocks = body.function.blocks
    resumes = [block.terminator for block in blocks if block.terminator.opcode == "resume" and block in body.reachable]
    dominators = Dominators(successor_graph(blocks), blocks[:1])
    for resume in resumes:
        above: Block | None = resume.block
        while above and not above.pad:
            above = dominators.immediate(above)
        if above and above.pad and above.pad is not resume.value:
            yield partial(resume.replace_operand, resume.value, above.pad)


def _unwind_to(body: Body, terminator: Instruction, destination: Block | None) -> None:
    """None is the caller."""
    is_invoke = terminator.opcode == "invoke"
    set_unwind_destination(body.function, terminator, destination)
    if is_invoke and destination is None and is_dead_end(terminator.block.successors[0]):
        end_with(body.function, terminator.block, "unreachable")


def _handlers(switch: Instruction) -> list[Block]:
    return [successor for successor in switch.successors if successor is not switch.unwind_destination]


def _remove_handler(body: Body, switch: Instruction, lost: Block) -> None:
    if any(handler is not lost for handler in _handlers(switch)):
        switch.operands = [operand for operand in switch.operands if operand is not lost]
        set_unwind_destination(body.function, switch, switch.unwind_destination)
