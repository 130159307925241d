"""Does every path from a root to block B pass through block A? A change to any terminator invalidates the answer.

The tree is built by the Semi-NCA algorithm, which stays near linear on the long chains that join in one exit block,
as coroutines' do. Each block then gets an interval that holds those of all the blocks it dominates.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Generic

from .graph import Node

#: By number, the predecessors of each block other than its parent in the search, if it has any.
_Joins = dict[int, list[int]]


class Dominators(Generic[Node]):
    """Several roots are allowed. Blocks that none of them reaches neither dominate nor are dominated."""

    def __init__(self, graph: Mapping[Node, Sequence[Node]], roots: Iterable[Node]) -> None:
        self._numbers: dict[Node, int] = {}  # depth-first, from 1: 0 stands above the roots
        parents, joins = self._search(graph, roots)
        self._blocks: list[Node | None] = [None, *self._numbers]
        self._immediate = immediate = _immediate_dominators(parents, joins)

        count = len(parents)
        self._sizes = sizes = [1] * count
        for number in range(count - 1, 0, -1):
            sizes[immediate[number]] += sizes[number]
        self._starts = starts = [0] * count
        free = [1] * count
        for number in range(1, count):
            above = immediate[number]
            starts[number] = free[above]
            free[above] += sizes[number]
            free[number] = starts[number] + 1

    def _search(self, graph: Mapping[Node, Sequence[Node]], roots: Iterable[Node]) -> tuple[list[int], _Joins]:
        numbers = self._numbers
        parents = [0]
        joins: _Joins = {}
        waiting = [(root, 0) for root in roots]
        while waiting:
            block, source = waiting.pop()
            if block in numbers:
                joins.setdefault(numbers[block], []).append(source)
                continue
            number = numbers[block] = len(parents)
            parents.append(source)
            for successor in graph[block]:
                waiting.append((successor, number))
        return parents, joins

    def __contains__(self, block: Node) -> bool:
        """Whether a root reaches it."""
        return block in self._numbers

    def dominates(self, above: Node, below: Node) -> bool:
        """A block dominates itself."""
        first, second = self._numbers.get(above), self._numbers.get(below)
        if first is None or second is None:
            return False
        return 0 <= self._starts[second] - self._starts[first] < self._sizes[first]

    def immediate(self, block: Node) -> Node | None:
        return self._blocks[self._immediate[self._numbers[block]]]

    def outermost(self, block: Node) -> Node | None:
        """The block's dominator that has none itself: a root, or a block where paths from several roots meet."""
        return self._blocks[self._outermost[self._numbers[block]]] if block in self._numbers else None

    @cached_property
    def _outermost(self) -> list[int]:
        outermost = [0]
        for number, above in enumerate(self._immediate[1:], 1):
            outermost.append(outermost[above] or number)
        return outermost


def _immediate_dominators(parents: list[int], joins: _Joins) -> list[int]:
    """A block with no other predecessor than its parent has that as semidominator and dominator, and needs no work."""
    semi = parents[:]
    lowest = parents[:]  # the least semidominator on the compressed path up to `ancestors`
    ancestors = parents[:]
    joining = sorted(joins)
    for number in reversed(joining):
        best = parents[number]
        for source in joins[number]:
            if source > number:
                path = []
                node = source
                while ancestors[node] > number:
                    path.append(node)
                    node = ancestors[node]
                for below in reversed(path):
                    if lowest[node] < lowest[below]:
                        lowest[below] = lowest[node]
                    ancestors[below] = ancestors[node]
                    node = below
                source = lowest[source]
            if source < best:
                best = source
        semi[number] = lowest[number] = best

    immediate = parents[:]
    for number in joining:
        above = immediate[number]
        while above > semi[number]:
            above = immediate[above]
        immediate[number] = above
    return immediate
