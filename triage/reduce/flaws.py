"""What would a maintainer hold against this function? An edit that adds a flaw is declined before anything is run.

Real input may have any of these, so only new ones count. They are cheap to see, and the checker and the oracle
have their say later.
"""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from splitter.analysis.pointers import base_and_offset
from splitter.cfg.graph import reachable, reverse_postorder, reversed_graph, successor_graph
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Block, Instruction
from splitter.ir.values import Value

from .skeleton import Skeleton


class Flaw(NamedTuple):
    description: str
    place: Value | None = None


def flaws_of(function: Function, skeleton: Skeleton) -> set[Flaw]:
    return {
        *_missing_parts(skeleton),
        *_stranded_blocks(skeleton.flow),
        *_premature_uses(function),
        *_made_up_exceptions(function),
        *_early_escapes(function, skeleton),
    }


def is_dead_end(block: Block) -> bool:
    """Whether to enter it is undefined behaviour."""
    return block.terminator.opcode == "unreachable" and not any(each.opcode in CALLS for each in block.instructions)


def last_call(block: Block) -> Instruction | None:
    """The call that is trusted not to return, if the block ends in one."""
    if block.terminator.opcode == "invoke":
        return block.terminator if is_dead_end(block.successors[0]) else None
    if block.terminator.opcode != "unreachable":
        return None
    return next((each for each in reversed(block.instructions) if each.opcode == "call"), None)


def _missing_parts(skeleton: Skeleton) -> Iterator[Flaw]:
    after_suspends = reachable(skeleton.flow, [suspend.block for suspend in skeleton.suspends])
    parts = {
        "has no coro.begin": skeleton.begins,
        "does not allocate its frame": skeleton.allocations,
        "never suspends": skeleton.suspends,
        "never frees its frame": [release for release in skeleton.releases if release.block in after_suspends],
        "has no normal coro.end": skeleton.ends,
    }
    yield from (Flaw(description) for description, found in parts.items() if not found)
    for suspend, branches in skeleton.decisions.items():
        if not any(len(set(branch.successors)) > 1 for branch in branches):
            yield Flaw("ignores a suspend", suspend)


def _stranded_blocks(flow: Mapping[Block, list[Block]]) -> Iterator[Flaw]:
    exits = [block for block in flow if last_call(block) or not (flow[block] or is_dead_end(block))]
    leaving = reachable(reversed_graph(flow), exits)
    return (Flaw("loops for ever or runs into `unreachable`", block) for block in flow if block not in leaving)


def _made_up_exceptions(function: Function) -> Iterator[Flaw]:
    for block in function.blocks:
        if block.terminator.opcode == "resume":
            exception = block.terminator.value
            if not isinstance(exception, Instruction) or exception.opcode == "call":
                yield Flaw("resumes an exception that it has not caught", block.terminator)


def _early_escapes(function: Function, skeleton: Skeleton) -> Iterator[Flaw]:
    """An address that has left the function before coro.begin cannot be moved to the frame with its object."""
    begins = {begin.block for begin in skeleton.begins}
    early = reachable(successor_graph(function.blocks), function.blocks[:1], avoiding=begins) if begins else set()
    for block in early | begins:
        for store in takewhile(lambda each: each not in skeleton.begins, block.instructions):
            if store.opcode == "store" and isinstance(store.value, Instruction):
                address = base_and_offset(function.module.layout, store.pointer)[0]
                if not isinstance(address, Instruction) or address.opcode in CALLS:
                    yield Flaw("stores outside its locals before coro.begin", store)


def _premature_uses(function: Function) -> Iterator[Flaw]:
    """Allocas that some path reads before anything else has had their address, or ends before it has started them."""
    graph = successor_graph(function.blocks)
    predecessors = reversed_graph(graph)
    bits: dict[Value, int] = {}  # one for each alloca, which the addresses within it share
    allocas: list[Instruction] = []
    after: dict[Block, tuple[int, int]] = {}
    # One sweep is enough: going round a loop can only write and start more.
    for block in reverse_postorder(graph, function.blocks[:1]):
        written = started = -1 if after else 0
        for written_before, started_before in [after[each] for each in predecessors[block] if each in after]:
            written, started = written & written_before, started & started_before
        for instruction in block.instructions:
            touched = 0
            for operand in instruction.operands:
                touched |= bits.get(operand, 0)
            match instruction.intrinsic or instruction.opcode:
                case "alloca":
                    bits[instruction] = 1 << len(allocas)
                    allocas.append(instruction)
                case "getelementptr" | "bitcast":
                    bits[instruction] = touched
                case "load" if touched & ~written:
                    yield Flaw("reads a local that nothing has written", allocas[touched.bit_length() - 1])
                case "lifetime.end" if touched & ~started:
                    yield Flaw("ends a lifetime that has not started", allocas[touched.bit_length() - 1])
                case "lifetime.start":
                    started |= touched
                case other if other not in ("load", "lifetime.end", "debug"):
                    written |= touched
        after[block] = written, started
