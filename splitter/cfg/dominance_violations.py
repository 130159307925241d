"""Which uses can be reached without passing their value's definition? Blocks that the entry cannot reach have none."""

from collections.abc import Container
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Value

from .dominators import Dominators
from .graph import ControlFlow, control_flow, reachable, reachable_blocks

#: The fields of a `DominanceViolation`, for a use that may not be one.
Use = tuple[Instruction, Instruction, Block]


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
    alive = reachable_blocks(function)
    flow = control_flow(filter(alive.__contains__, function.blocks))
    return violations_among(flow, doubtful_uses(flow, alive))


def violations_among(flow: ControlFlow, suspects: list[Use]) -> list[DominanceViolation]:
    """The entry must reach all of `flow`."""
    if not suspects:
        return []
    dominators = _dominators_below(flow, {definition.block for definition, _, _ in suspects})

    def reaches(definition: Instruction, block: Block) -> bool:
        """Whether the value is there at the end of a block."""
        if definition.opcode != "invoke":
            return dominators.dominates(definition.block, block)
        normal = definition.successors[0]  # an invoke has no result when it unwinds
        others = [each for each in flow.predecessors[normal] if not dominators.dominates(normal, each)]
        return others == [definition.block] and dominators.dominates(normal, block)

    violations = []
    for definition, use, block in dict.fromkeys(suspects):
        comes_too_late = definition.block is block and use.opcode != "phi"
        if comes_too_late or definition.block not in dominators or not reaches(definition, block):
            violations.append(DominanceViolation(definition, use, block))
    return violations


def doubtful_uses(flow: ControlFlow, region: Container[Block]) -> list[Use]:
    """In a region that no edge leaves. There is no doubt of a value from the entry, or from earlier in the block."""
    entry = next(iter(flow.successors))
    defined: set[Value] = set()
    doubtful = []
    for block in filter(region.__contains__, flow.successors):
        for use in block.instructions:
            if use.opcode == "phi":
                for value, source in use.incoming:
                    if type(value) is not Instruction or source not in region:
                        continue
                    if value.opcode == "invoke":
                        is_settled = value is source.terminator and value.successors[0] is block
                    else:
                        is_settled = value.block is source or value.block is entry
                    if not is_settled:
                        doubtful.append((value, use, source))
            elif use.opcode != "debug":
                for value in use.operands:
                    if type(value) is not Instruction:
                        continue
                    if value.block is block:
                        is_settled = value in defined
                    else:
                        is_settled = value.block is entry and value.opcode != "invoke"
                    if not is_settled:
                        doubtful.append((value, use, block))
            defined.add(use)
    return doubtful


def _dominators_below(flow: ControlFlow, blocks: set[Block]) -> Dominators[Block]:
    """Enough to say what these dominate. A path that has entered what they lead to stays there."""
    below = reachable(flow.successors, blocks & flow.successors.keys())
    entry = next(iter(flow.successors))
    roots = [block for block in below if block is entry or not below.issuperset(flow.predecessors[block])]
    return Dominators(flow.successors, roots)
