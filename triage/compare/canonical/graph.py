"""A function as the canonical form sees it: blocks of effects, joined by edges that assign the phis."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field
from operator import attrgetter

from splitter.cfg.graph import reverse_postorder
from splitter.ir.types import VOID

from .terms import Role, Step, Term, Terms

_TARGET = attrgetter("target")


@dataclass(eq=False, slots=True)
class Edge:
    """All `moves` are made at once. `case` is the subject's value on this edge, or None for all other values."""

    target: Node
    moves: dict[Term, Term]
    case: int | None = None


@dataclass(eq=False, slots=True)
class Node:
    """A block. It ends in one of three ways.

    - With a `subject`, it is a test: its first edge is the default, and the others are cases in rising order.
    - With a `terminator`, such as an invoke or a ret, its edges are that instruction's labels.
    - With neither, it is a jump along its only edge.
    """

    name: str
    line: int
    steps: list[Step] = field(default_factory=list)
    subject: Term | None = None
    terminator: Step | None = None
    edges: list[Edge] = field(default_factory=list)
    last_line: int = 0
    loop_promises: Set[str] = frozenset()  # of the branch that it ended with when it was read
    _by_case: tuple[list[Edge], dict[int | None, Edge]] | None = None  # `edges` is replaced, never changed

    @property
    def is_jump(self) -> bool:
        return self.subject is None and self.terminator is None

    @property
    def is_unreachable(self) -> bool:
        return not self.steps and self.terminator is not None and self.terminator.opcode == "unreachable"

    def edge_for(self, number: int) -> Edge:
        """The one that a test takes if its subject has this value."""
        if self._by_case is None or self._by_case[0] is not self.edges:
            self._by_case = self.edges, {edge.case: edge for edge in reversed(self.edges)}
        return self._by_case[1].get(number, self.edges[0])

    def jump(self, edge: Edge) -> None:
        self.subject, self.edges = None, [Edge(edge.target, edge.moves)]

    def end_like(self, other: Node) -> None:
        self.subject, self.terminator, self.edges = other.subject, other.terminator, other.edges
        self.last_line = other.last_line

    def placed(self) -> list[Step]:
        return [*self.steps, self.terminator] if self.terminator else self.steps


class Graph:
    """`nodes` are those that the entry reaches, in reverse postorder. `survey` must follow any change of edges."""

    def __init__(self, entry: Node, arguments: list[Term], terms: Terms) -> None:
        self.entry = entry
        self.arguments = arguments
        self.terms = terms
        self.nodes: list[Node] = []
        self.successors: dict[Node, list[Node]] = {}
        self.incoming: dict[Node, list[tuple[Node, Edge]]] = {}
        self.survey()
        self._unreachable = next((node for node in self.nodes if node.is_unreachable), None)

    def survey(self) -> None:
        self.successors = _Successors()
        self.nodes = reverse_postorder(self.successors, [self.entry])
        incoming = self.incoming = {node: [] for node in self.nodes}
        for node in self.nodes:
            for edge in node.edges:
                incoming[edge.target].append((node, edge))

    @property
    def unreachable(self) -> Node:
        """The block that holds nothing but `unreachable`."""
        if self._unreachable is None or not self._unreachable.is_unreachable:
            step = Step(Term(VOID, ""), "unreachable", "unreachable", (), Role.EFFECT)
            self._unreachable = Node("%unreachable", 0, terminator=step)
        return self._unreachable

    def edges(self) -> Iterator[tuple[Node, Edge]]:
        for node in self.nodes:
            for edge in node.edges:
                yield node, edge

    def phis(self, node: Node) -> Collection[Term]:
        incoming = self.incoming[node]
        return incoming[0][1].moves if incoming else ()


class _Successors(dict[Node, list[Node]]):
    """Filled in by the walk that asks. They are in the order in which they are listed: a test's default comes last."""

    def __missing__(self, node: Node) -> list[Node]:
        targets = self[node] = list(map(_TARGET, node.edges))
        if node.subject:
            targets.append(targets.pop(0))
        return targets
