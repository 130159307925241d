"""Is a function's control flow well formed? If not, rewriting it might mend it, and so hide the fault."""

from collections import Counter

from splitter.analysis.flow import reversed_graph, successor_graph
from splitter.ir.function import Function
from splitter.ir.instructions import PADS, Block
from splitter.ir.values import Integer


def malformation(function: Function) -> str:
    """The first that is found, in words; empty if there is none."""
    predecessors = reversed_graph(successor_graph(function.blocks))
    if predecessors[function.blocks[0]]:
        return "a branch leads to the entry block"
    for block in function.blocks:
        if fault := _of_phis(block, predecessors[block]) or _of_pad(block, predecessors[block]) or _of_body(block):
            return fault
        last = block.terminator
        if last.opcode == "ret" and [value.type for value in last.operands] not in _returned(function):
            return "a ret does not have the function's type"
        if last.opcode == "switch":
            cases = last.operands[2::2]
            if len({case.value for case in cases if isinstance(case, Integer)}) != len(cases):
                return "a switch's cases are not distinct integers"
    return ""


def _returned(function: Function) -> list[list[object]]:
    type_ = function.header.return_type
    return [[] if type_.text == "void" else [type_]]


def _of_phis(block: Block, predecessors: list[Block]) -> str:
    for phi in block.phis:
        if Counter(phi.operands[1::2]) != Counter(predecessors):
            return "a phi does not have one entry for each edge into its block"
        if len({(value.ref, source) for value, source in phi.incoming}) != len(set(predecessors)):
            return "a phi has two values for one block"
    return ""


def _of_pad(block: Block, predecessors: list[Block]) -> str:
    pad = block.pad
    for source in predecessors:
        is_handler = source.terminator.opcode == "catchswitch"
        if (is_handler or source.terminator.unwind_destination is block) != (pad is not None):
            return "an ordinary edge leads to a pad" if pad else "an unwind edge leads to a block without a pad"
    return ""


def _of_body(block: Block) -> str:
    body = [each for each in block.instructions[block.first_insertion_point :] if each.opcode != "debug"]
    for position, instruction in enumerate(body):
        if instruction.opcode == "phi" or instruction.opcode in PADS:
            return f"a {instruction.opcode} does not stand at the top of its block"
        if "musttail" in instruction.form.flags:
            following = [each.opcode for each in body[position + 1 :]]
            if following not in (["ret"], ["bitcast", "ret"]):
                return "a musttail call is not followed by a ret"
    return ""
