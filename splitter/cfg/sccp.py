"""Which edges can be taken from some starting blocks, given the values of some unknowns?

This is sparse conditional constant propagation, cut down to what `fold` knows and to phis of integers and
null. It is optimistic: a phi holds a constant until a feasible edge brings it another. That is what
follows clang's "cleanup destination" switches, and so keeps the coroutine's body out of its destroy function.
"""

from collections.abc import Iterable, Mapping

from splitter.ir.instructions import BRANCHES, Block, Instruction
from splitter.ir.values import Constant, Integer, Value

from .fold import FOLDED, fold, is_foldable

_MAX_DEPTH = 4


class PhiTables(dict[Block, list[tuple[Instruction, dict[Block, Value]]]]):
    """Each block's phis with their values by predecessor. Share one between walks of an unchanged function."""

    def __missing__(self, block: Block) -> list[tuple[Instruction, dict[Block, Value]]]:
        tables = [(phi, phi.values_by_block()) for phi in block.phis]
        self[block] = tables
        return tables


class SCCP:
    """`graph` has the blocks reached, each with its feasible edges. `constants` has the values found to be one."""

    def __init__(self, roots: Iterable[Block], assumptions: Mapping[Value, Value], tables: PhiTables) -> None:
        self.graph: dict[Block, list[Block]] = {}
        self._assumptions = assumptions
        self._phis: dict[Value, Constant | None] = {}
        self._readers: dict[Value, set[Block]] = {}
        self._conditions: dict[Block, tuple[Value, Constant | None]] = {}

        graph = self.graph
        waiting = list(roots)
        queued = set(waiting)
        while waiting:
            block = waiting.pop()
            terminator = block.instructions[-1]
            operands = terminator.operands  # by position, since this runs for every block of every clone
            successors: list[Block] = operands[terminator.form.edges]  # type: ignore[assignment]
            if len(operands) > 1 and terminator.opcode in BRANCHES:
                constant = self._evaluate(operands[0], block, 0)
                self._conditions[block] = (operands[0], constant)
                if constant is not None:
                    successors = [terminator.successor_for(constant)]
            graph[block] = successors
            for successor in successors:
                if successor not in queued:
                    queued.add(successor)
                    waiting.append(successor)
                if successor.instructions[0].opcode == "phi":
                    for phi, values in tables[successor]:
                        waiting += self._meet(phi, values[block], block)

        self.constants: dict[Value, Value] = {}
        for value, known in (*self._phis.items(), *self._conditions.values()):
            if known and known is not value:
                self.constants[value] = known

    def _meet(self, phi: Instruction, incoming: Value, source: Block) -> Iterable[Block]:
        """Returns the blocks that relied on a constant which the phi turns out not to be."""
        if phi not in self._phis:
            self._phis[phi] = self._evaluate(incoming, source, 0)
        elif (held := self._phis[phi]) is not None:
            brought = self._evaluate(incoming, source, 0)
            if brought is None or brought.ref != held.ref:
                self._phis[phi] = None
                return self._readers.pop(phi, ())
        return ()

    def _evaluate(self, value: Value, reader: Block, depth: int) -> Constant | None:
        value = self._assumptions.get(value, value)
        if type(value) is Integer:
            return value
        if type(value) is not Instruction:
            return value if is_foldable(value) else None
        if value.opcode == "phi":
            constant = self._phis.get(value)
            if constant is not None:
                self._readers.setdefault(value, set()).add(reader)
            return constant
        if value.opcode not in FOLDED or depth == _MAX_DEPTH:
            return None
        operands = []
        for operand in value.operands:
            constant = self._evaluate(operand, reader, depth + 1)
            if constant is None:
                return None
            operands.append(constant)
        return fold(value, operands)
