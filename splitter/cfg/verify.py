"""Is a function well-formed? This is the part of LLVM's verifier that analysing and rewriting rely on."""

from collections import Counter
from collections.abc import Iterator

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import PADS, Block, Instruction
from splitter.ir.module import Module
from splitter.ir.types import VOID
from splitter.ir.values import Integer, Value

from .dominance_violations import dominance_violations
from .graph import reversed_graph, successor_graph

_Malformations = Iterator[tuple[Instruction, str]]


def require_valid(module: Module) -> None:
    """Raises IRError for the first fault. It parses every function, so it is for explaining a failure."""
    for function in module.definitions:
        for fault in faults(function):
            raise fault


def faults(function: Function) -> list[IRError]:
    return malformations(function) or [undominated(value, use) for value, use, _ in dominance_violations(function)]


def undominated(value: Value, user: Instruction) -> IRError:
    where = f", defined at line {value.line}," if isinstance(value, Instruction) else ""
    return IRError(f"{value.ref}{where} does not dominate this use", user.line, 1)


def malformations(function: Function) -> list[IRError]:
    """Faults of the control flow itself."""
    predecessors = reversed_graph(successor_graph(function.blocks))
    found = [(source.terminator, "a branch leads to the entry block") for source in predecessors[function.blocks[0]]]
    for block, sources in predecessors.items():
        found += (*_of_edges(block, sources), *_of_body(block), *_of_terminator(function, block.terminator))
    return [IRError(message, instruction.line, 1) for instruction, message in found]


def _of_edges(block: Block, sources: list[Block]) -> _Malformations:
    for phi in block.phis:
        if Counter(phi.incoming_blocks) != Counter(sources):
            yield phi, "a phi does not have one entry for each edge into its block"
        elif len({(value.ref, source) for value, source in phi.incoming}) != len(set(sources)):
            yield phi, "a phi has two values for one block"
    pad = block.pad
    for source in sources:
        edge = source.terminator
        if (edge.opcode == "catchswitch" or edge.unwind_destination is block) != (pad is not None):
            yield edge, "an ordinary edge leads to a pad" if pad else "an unwind edge leads to a block without a pad"


def _of_body(block: Block) -> _Malformations:
    body = [each for each in block.instructions[block.first_insertion_point :] if each.opcode != "debug"]
    for position, instruction in enumerate(body):
        if instruction.opcode == "phi" or instruction.opcode in PADS:
            yield instruction, f"a {instruction.opcode} does not stand at the top of its block"
        elif "musttail" in instruction.form.flags and not _returns_at_once(body[position + 1 : position + 4]):
            yield instruction, "a musttail call is not followed by a ret"


def _returns_at_once(following: list[Instruction]) -> bool:
    return [each.opcode for each in following] in (["ret"], ["bitcast", "ret"])


def _of_terminator(function: Function, terminator: Instruction) -> _Malformations:
    if terminator.opcode == "ret":
        if next((value.type for value in terminator.operands), VOID) != function.header.return_type:
            yield terminator, "a ret does not have the function's type"
    elif terminator.opcode == "switch":
        cases = [case for case, _ in terminator.cases]
        if len({case.value for case in cases if isinstance(case, Integer)}) != len(cases):
            yield terminator, "a switch's cases are not distinct integers"
