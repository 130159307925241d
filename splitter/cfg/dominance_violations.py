"""Which uses can be reached without passing their value's definition? Blocks that the entry cannot reach have none."""

from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction

from .dominators import Dominators
from .graph import reversed_graph, successor_graph


class DominanceViolation(NamedTuple):
    """`block` is where the value is needed: the use's own, or for a phi the one that the value comes in from."""

    definition: Instruction
    use: Instruction
    block: Block

    def positions(self) -> list[int]:
        """Of the use's operands that are at fault."""
        places = [position for position, operand in enumerate(self.use.operands) if operand is self.definition]
        return [position for position in places if self.use.use_block(position) is self.block]


def dominance_violations(function: Function) -> list[DominanceViolation]:
    graph = successor_graph(function.blocks)
    dominators = Dominators(graph, function.blocks[:1])
    predecessors = reversed_graph(graph)

    def reaches(definition: Instruction, block: Block) -> bool:
        """Whether the value is there on every way into another block."""
        if definition.opcode != "invoke":
            return dominators.dominates(definition.block, block)
        normal = definition.successors[0]  # an invoke has no result when it unwinds
        others = [
            each for each in predecessors[normal] if each in dominators and not dominators.dominates(normal, each)
        ]
        return others == [definition.block] and dominators.dominates(normal, block)

    violations = []
    for block in function.blocks:
        if block not in dominators:
            continue
        defined: set[Instruction] = set()
        for use in block.instructions:
            if use.opcode == "phi":
                for value, source in use.incoming:
                    if isinstance(value, Instruction) and source in dominators and not reaches(value, source):
                        is_returned_here = value is source.terminator and value.successors[0] is block
                        if not is_returned_here:
                            violations.append(DominanceViolation(value, use, source))
            elif use.opcode != "debug":
                for value in use.operands:
                    is_unsettled = type(value) is Instruction and value not in defined
                    if (
                        is_unsettled
                        and isinstance(value, Instruction)
                        and (value.block is block or not reaches(value, block))
                    ):
                        violations.append(DominanceViolation(value, use, block))
            defined.add(use)
    return list(dict.fromkeys(violations))
