"""Changes to the control-flow graph, with the phis put right once, at the end."""

from collections.abc import Iterable

from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.values import Value, poison

from .graph import reachable, reversed_graph, successor_graph


class CFGEdit:
    """Until `finish`, phis name the blocks that their edges used to leave. A wholly new edge gets poison."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._origins: dict[Value, Value] = {}

    def stands_for(self, new: Block, old: Block) -> Block:
        """Says that edges out of `new` carry the values that those out of `old` did."""
        self._origins[new] = self._origins.get(old, old)
        return new

    def cut_after(self, names: dict[Instruction, str]) -> None:
        """Ends each instruction's block with a jump right after it. The rest goes to a block of the given name."""
        builder = Builder(self._function)
        for block in dict.fromkeys(instruction.block for instruction in names):
            instructions, block.instructions = block.instructions, []
            current = block
            for instruction in instructions:
                current.append(instruction)
                if instruction in names:
                    rest = self.stands_for(builder.new_block(names[instruction]), block)
                    builder.location = instruction.location
                    builder.jump(rest)
                    builder.append_to(current)
                    current = rest

    def cut_normal_edge(self, invoke: Instruction) -> Block:
        """A new block that runs when the invoke returns, and only then."""
        return self.cut_edge(invoke, invoke.successors[0])

    def cut_edge(self, terminator: Instruction, target: Block) -> Block:
        """A new block on the first of its edges to `target`."""
        builder = Builder(self._function, terminator.location)
        builder.jump(target)
        landing = self.stands_for(builder.new_block("%returned"), terminator.block)
        terminator.operands[terminator.operands.index(target)] = landing
        return landing

    def finish(self, roots: Iterable[Block] = ()) -> None:
        """Also removes the blocks that neither the entry nor `roots` lead to."""
        function = self._function
        graph = successor_graph(function.blocks)
        alive = reachable(graph, [function.blocks[0], *roots])
        if len(alive) < len(graph):
            function.blocks = [block for block in function.blocks if block in alive]
            graph = {block: graph[block] for block in function.blocks}
        for block, sources in reversed_graph(graph).items():
            if block.instructions[0].opcode == "phi":
                for phi in block.phis:
                    self._renew(phi, sources)
        self._origins.clear()

    def _renew(self, phi: Instruction, sources: list[Block]) -> None:
        values = dict(zip(phi.operands[1::2], phi.operands[::2], strict=True))
        phi.operands = []
        for source in sources:
            value = values.get(source) or values.get(self._origins.get(source, source)) or poison(phi.type)
            phi.operands += (value, source)


def replace_terminator(block: Block, builder: Builder) -> None:
    """The builder's instructions, the last of them a terminator, take the place of the block's own."""
    block.instructions.pop()
    builder.append_to(block)
