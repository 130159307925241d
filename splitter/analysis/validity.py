"""Is a function well-formed SSA? This is the part of LLVM's verifier that the analyses here rely on."""

from collections import Counter
from collections.abc import Iterator

from ..ir.errors import IRError
from ..ir.function import Function
from ..ir.instructions import PADS, Block, Instruction
from ..ir.module import Module
from ..ir.types import LABEL
from ..ir.values import Value
from .dominators import Dominators
from .flow import reversed_graph, successor_graph
from .shape import functions_with_intrinsics


def require_valid(text: str) -> None:
    """Raises IRError for the first fault in a function that has to do with coroutines."""
    for function in functions_with_intrinsics(Module(text)):
        for fault in faults(function):
            raise fault


def undominated(value: Value, user: Instruction) -> IRError:
    where = f", defined at line {value.line}," if isinstance(value, Instruction) else ""
    return IRError(f"{value.ref}{where} does not dominate this use", user.line, 1)


def faults(function: Function) -> Iterator[IRError]:
    graph = successor_graph(function.blocks)
    predecessors = reversed_graph(graph)
    entry = function.blocks[0]
    if predecessors[entry]:
        yield IRError("the entry block cannot be branched to", predecessors[entry][0].terminator.line, 1)
    dominators = Dominators(graph, [entry])
    for block in function.blocks:
        yield from _misplaced(block, predecessors[block])
        if block not in dominators:
            continue
        seen = set()
        for user in block.instructions:
            for value, place in user.incoming if user.opcode == "phi" else ((each, block) for each in user.operands):
                if not isinstance(value, Instruction) or user.opcode == "debug" or place not in dominators:
                    continue
                is_too_early = value.block is block and user.opcode != "phi" and value not in seen
                if is_too_early or not dominators.dominates(value.block, place):
                    yield undominated(value, user)
            seen.add(user)


def _misplaced(block: Block, sources: list[Block]) -> Iterator[IRError]:
    phis = block.phis
    for phi in phis:
        if Counter(source for _, source in phi.incoming) != Counter(sources):
            yield IRError("a phi must have one value for each edge into its block", phi.line, 1)
    for position, instruction in enumerate(block.instructions[len(phis) :]):
        if instruction.opcode == "phi" or (instruction.opcode in PADS and position):
            yield IRError(f"a {instruction.opcode} must come first in its block", instruction.line, 1)
        elif instruction is not block.terminator and any(each.type is LABEL for each in instruction.operands):
            yield IRError("only a terminator can name a block", instruction.line, 1)
    destination = block.terminator.unwind_destination
    if destination is not None and destination.pad is None:
        yield IRError(f"{destination.ref} is unwound to, but does not start with a pad", block.terminator.line, 1)
