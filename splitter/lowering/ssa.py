"""SSA construction: one variable with several definitions, read anywhere."""

from collections.abc import Callable

from ..analysis.dominators import Dominators
from ..analysis.flow import Graph, reversed_graph, successor_graph
from ..ir.building import Builder
from ..ir.function import Function
from ..ir.instructions import Block, Instruction
from ..ir.types import Type
from ..ir.values import Value, poison


class Variable:
    """`definition` gives the value at the end of a block, or None if the block only passes on what comes in.

    Phis are placed wherever paths join. Those that turn out to be needless go when the clones are made.
    """

    def __init__(
        self,
        function: Function,
        predecessors: Graph,
        type_: Type,
        name: str,
        definition: Callable[[Block], Value | None],
    ) -> None:
        self._builder = Builder(function)
        self._predecessors = predecessors
        self._type = type_
        self._name = name
        self._definition = definition
        self._entering: dict[Block, Value] = {}
        self._unfinished: list[Instruction] = []

    def at_end(self, block: Block) -> Value:
        return self._definition(block) or self.at_start(block)

    def at_start(self, block: Block) -> Value:
        value = self._look_up(block)
        while self._unfinished:
            phi = self._unfinished.pop()
            for source in self._predecessors[phi.block]:
                phi.operands += (self._definition(source) or self._look_up(source), source)
        return value

    def _look_up(self, block: Block) -> Value:
        chain = []
        value = self._entering.get(block)
        while value is None:
            chain.append(block)
            sources = self._predecessors[block]
            if len(sources) == 1:
                block = sources[0]
                value = self._definition(block) or self._entering.get(block)
            elif sources:
                value = phi = self._builder.phi(self._type, self._name)
                self._builder.insert(block, 0)
                self._unfinished.append(phi)
            else:
                value = poison(self._type)
        self._entering.update(dict.fromkeys(chain, value))
        return value


def use_block(user: Instruction, position: int) -> Block:
    """Where an operand is needed: for a phi, at the end of the block that it comes from."""
    source = user.operands[position + 1] if user.opcode == "phi" else user.block
    assert isinstance(source, Block)
    return source


def promote(
    function: Function, predecessors: Graph, alloca: Instruction, users: list[Instruction]
) -> dict[Value, Value]:
    """Turns an alloca that is only loaded and stored whole into SSA values. Returns what to `Function.replace`.

    store i32 1, ptr %x        =>
    %v = load i32, ptr %x          (uses of %v become 1)
    """
    type_ = alloca.form.element_type
    related = set(users)
    replacements: dict[Value, Value] = dict.fromkeys([alloca, *users], poison(alloca.type))
    last_stored: dict[Block, Value] = {}
    loaded_first = []
    for block in dict.fromkeys(user.block for user in users):
        for user in block.instructions:
            if user not in related:
                continue
            if user.opcode == "store":
                last_stored[block] = user.operands[0]
            elif user.opcode == "load" and block in last_stored:
                replacements[user] = last_stored[block]
            elif user.opcode == "load":
                loaded_first.append(user)
    variable = Variable(function, predecessors, type_, alloca.ref, last_stored.get)
    for load in loaded_first:
        replacements[load] = variable.at_start(load.block)
    return replacements


def restore_dominance(function: Function) -> None:
    """After new edges were added on which the values do not matter, gives them poison there."""
    graph = successor_graph(function.blocks)
    predecessors = reversed_graph(graph)
    dominators = Dominators(graph, function.blocks[:1])
    variables: dict[Value, Variable] = {}
    for user in list(function.instructions()):
        for position, value in enumerate(user.operands):
            if user.opcode == "debug" or not isinstance(value, Instruction):
                continue
            block = use_block(user, position)
            if not dominators.dominates(value.block, block):
                if value not in variables:
                    defined: dict[Block, Value] = {value.block: value}
                    variables[value] = Variable(function, predecessors, value.type, value.ref, defined.get)
                user.operands[position] = variables[value].at_end(block)
