"""SSA construction: one variable with several definitions, read anywhere."""

from collections.abc import Callable, Iterable

from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.types import TOKEN, Type
from splitter.ir.values import Value, poison

from .dominance_violations import doubtful_uses, violations_among
from .graph import ControlFlow, Graph, reachable


class SSAUpdater:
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


def promote(
    function: Function, predecessors: Graph, alloca: Instruction, users: list[Instruction]
) -> dict[Value, Value]:
    """Turns an alloca that is only loaded and stored whole into SSA values. Returns what to `Function.replace`.

    The loads and stores among `users` are in the order of the text.

    store i32 1, ptr %x        =>
    %v = load i32, ptr %x          (uses of %v become 1)
    """
    type_ = alloca.form.element_type
    replacements: dict[Value, Value] = dict.fromkeys([alloca, *users], poison(alloca.type))
    last_stored: dict[Block, Value] = {}
    loaded_first = []
    for user in users:
        if user.opcode == "store":
            last_stored[user.block] = user.value
        elif user.opcode == "load" and user.block in last_stored:
            replacements[user] = last_stored[user.block]
        elif user.opcode == "load":
            loaded_first.append(user)
    variable = SSAUpdater(function, predecessors, type_, alloca.ref, last_stored.get)
    for load in loaded_first:
        replacements[load] = variable.at_start(load.block)
    return replacements


def restore_dominance(function: Function, flow: ControlFlow, changed: Iterable[Block]) -> None:
    """Gives values poison on the paths where they do not matter. The `changed` blocks have new edges in, or uses."""
    predecessors = flow.predecessors

    def variable_for(value: Instruction) -> SSAUpdater:
        if value.opcode == "invoke":  # it has no result when it unwinds
            builder, normal = Builder(function), value.successors[0]
            missing = poison(value.type)
            pairs = [
                part for each in predecessors[normal] for part in (value if each is value.block else missing, each)
            ]
            value = builder.phi(value.type, value.ref, *pairs)
            builder.insert(normal, 0)
        defined: dict[Block, Value] = {value.block: value}
        return SSAUpdater(function, predecessors, value.type, value.ref, defined.get)

    variables: dict[Value, SSAUpdater] = {}
    # No phi can carry a token, so the caller must have left those dominated.
    suspects = [use for use in doubtful_uses(flow, reachable(flow.successors, changed)) if use[0].type is not TOKEN]
    for violation in violations_among(flow, suspects):
        value, user, block = violation
        if value not in variables:
            variables[value] = variable_for(value)
        for position in violation.positions():
            user.operands[position] = variables[value].at_end(block)
