"""Edits that change no behaviour. They are tried like all others, since a fault may need the very detour."""

from collections.abc import Iterator
from functools import partial

from splitter.cfg.fold import decided_successor, fold, only_value
from splitter.cfg.graph import reversed_graph, successor_graph
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Integer, Value

from ..body import Body, live_instructions
from ..draft import Edit
from ..flaws import is_dead_end
from .control import remove_edge


def dead_code(body: Body) -> Iterator[Edit]:
    function = body.function
    if unreached := [block for block in function.blocks if block not in body.reachable]:
        yield partial(body.remove, *unreached)
    live = live_instructions(function, [])
    for instruction in function.instructions():
        if instruction not in live and instruction not in body.users:
            yield partial(body.remove, instruction)


def trivial_values(body: Body) -> Iterator[Edit]:
    for instruction in body.function.instructions():
        if equal := _equal_value(instruction):
            yield partial(body.replace, instruction, equal)


def trivial_branches(body: Body) -> Iterator[Edit]:
    """Those on a constant or with one target, and edges that it is undefined to take."""
    for block in body.function.blocks:
        branch = block.terminator
        if not branch.is_conditional or branch in body.skeleton.pinned:
            continue
        targets = list(dict.fromkeys(branch.successors))
        if target := decided_successor(branch) or (len(targets) == 1 and targets[0]):
            yield partial(body.jump, block, target)
        elif any(map(is_dead_end, targets)) and not all(map(is_dead_end, targets)):
            yield partial(remove_edge, body, block, next(filter(is_dead_end, targets)))


def chained_blocks(body: Body) -> Iterator[Edit]:
    """Joins a block to the only one that leads to it."""
    for block, sources in reversed_graph(successor_graph(body.function.blocks)).items():
        is_chained = len(sources) == 1 and _is_jump(sources[0].terminator) and block in body.reachable
        if is_chained and not block.phis and not is_address_taken(body, block):
            yield partial(_join, body, sources[0].terminator, block)


def empty_blocks(body: Body) -> Iterator[Edit]:
    for block in body.function.blocks[1:]:
        is_empty = _is_jump(block.instructions[0]) and block.successors != [block]
        if is_empty and not block.successors[0].phis and not is_address_taken(body, block):
            yield partial(_bypass, body, block)


KINDS = (dead_code, trivial_values, trivial_branches, chained_blocks, empty_blocks)


def everything(body: Body) -> Iterator[Edit]:
    """All of the above, until nothing is left of any. This nearly always keeps the fault, and then saves many runs."""
    if any(next(kind(body), None) for kind in KINDS):
        yield partial(_settle, body)


def is_address_taken(body: Body, block: Block) -> bool:
    return any(user.opcode in ("indirectbr", "callbr") for user in body.users.get(block, []))


def _settle(body: Body) -> None:
    is_settled = False
    while not is_settled:
        is_settled = True
        for kind in KINDS:
            if edits := list(kind(body)):
                is_settled = False
                for edit in edits:
                    edit()
                body.repair()


def _equal_value(instruction: Instruction) -> Value | None:
    match instruction.opcode:
        case "phi":
            return only_value(instruction, instruction.incoming_values)
        case "select" if isinstance(instruction.condition, Integer):
            return instruction.if_true if instruction.condition.value else instruction.if_false
        case "icmp" if isinstance(instruction.left, Integer) and isinstance(instruction.right, Integer):
            return fold(instruction, [instruction.left, instruction.right])
        case "bitcast" | "getelementptr" if all(index.ref == "0" for index in instruction.indices):
            source = instruction.source
            return source if source.type == instruction.type and source is not instruction else None
    return None


def _is_jump(instruction: Instruction) -> bool:
    return instruction.opcode == "br" and not instruction.is_conditional


def _join(body: Body, jump: Instruction, block: Block) -> None:
    above = jump.block  # which may itself have been joined to another by now
    above.instructions.pop()
    above.insert(len(above.instructions), block.instructions)
    body.replace(block, above)
    body.remove(block)


def _bypass(body: Body, block: Block) -> None:
    if body.current(block.successors[0]) is not block:
        body.replace(block, block.successors[0])
        body.remove(block)
