"""Edits of exception handling, for landing pads and for funclets."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from splitter.cfg.dominators import Dominators
from splitter.cfg.graph import successor_graph
from splitter.ir.building import Builder, form_of
from splitter.ir.instructions import Block, Instruction
from triage.reduce.declarations import Call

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
        if above and above.pad and above.pad is not resume.operands[0]:
            yield partial(resume.operands.__setitem__, 0, above.pad)


def _unwind_to(body: Body, terminator: Instruction, destination: Block | None) -> None:
    """None is the caller."""
    if destination is not None:
        terminator.operands[-1] = destination
    elif terminator.opcode == "invoke":
        _make_call(body, terminator)
    elif terminator.opcode == "cleanupret":
        terminator.form = form_of(body.function.module, "cleanupret from %_ unwind to caller")
        terminator.operands.pop()
    else:
        _write_catchswitch(body, terminator, _handlers(terminator), None)


def _make_call(body: Body, invoke: Instruction) -> None:
    call = Call.of(invoke)
    following, call.successors = call.successors[0], []
    call.write(invoke, body.function.module)
    builder = Builder(body.function, invoke.location)
    if is_dead_end(following):
        builder.add("unreachable")
    else:
        builder.jump(following)
    builder.append_to(invoke.block)


def _handlers(switch: Instruction) -> list[Block]:
    return [successor for successor in switch.successors if successor is not switch.unwind_destination]


def _remove_handler(body: Body, switch: Instruction, lost: Block) -> None:
    if others := [handler for handler in _handlers(switch) if handler is not lost]:
        _write_catchswitch(body, switch, others, switch.unwind_destination)


def _write_catchswitch(body: Body, switch: Instruction, handlers: list[Block], destination: Block | None) -> None:
    labels = ", ".join(["label %_"] * len(handlers))
    unwinding = "label %_" if destination else "to caller"
    switch.form = form_of(body.function.module, f"catchswitch within %_ [{labels}] unwind {unwinding}")
    switch.operands = [switch.operands[0], *handlers, *([destination] if destination else [])]
