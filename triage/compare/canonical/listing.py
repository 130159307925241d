"""From a graph to statements, in an order that depends on nothing but the graph.

Blocks come in reverse postorder, and effects in their own order. Values are ranked by when an effect first needs
them. A load stands as late in its block as it may, and a formula as late as it can while dominating its uses.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from splitter.cfg.dominators import Dominators
from splitter.ir.types import I1, VOID

from ..spelling import HOLE
from .graph import Graph, Node
from .loads import MOST_CARRIED, is_unaffected
from .terms import Formula, Phi, Role, Step, Term, is_slot

Named = Term | Node


@dataclass(slots=True)
class Statement:
    """A line whose values have no names yet. A block's label has the block as its result and no template."""

    result: Named | None
    template: str
    operands: Sequence[Named]
    line: int


def statements(graph: Graph) -> list[Statement]:
    return list(_Listing(graph).statements())


class _Listing:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.homes = {phi: node for node in graph.nodes for phi in graph.phis(node)}
        self.ranks: dict[Term, int] = {}
        self._rank_values()
        self.places: dict[Term, Node] = {}
        self._place_formulas()
        self.listed: set[Term] = set()

    def _rank_values(self) -> None:
        phis: list[Term] = []
        for node in self.graph.nodes:
            effects = [step for step in node.placed() if step.role is Role.EFFECT]
            self._rank([*effects, node.subject] if node.subject else effects, phis)
        for phi in phis:  # which grows meanwhile
            self._rank([edge.moves[phi] for _, edge in self.graph.incoming[self.homes[phi]]], phis)

    def _rank(self, roots: Sequence[Term], phis: list[Term]) -> None:
        opened: set[Term] = set()
        waiting = list(reversed(roots))
        while waiting:
            term = waiting.pop()
            if term in self.ranks:
                continue
            if term.operands and term not in opened:
                opened.add(term)
                waiting += [term, *reversed(term.operands)]
                continue
            self.ranks[term] = len(self.ranks)
            if term in self.homes:
                phis.append(term)

    def _place_formulas(self) -> None:
        dominators = Dominators(self.graph.successors, [self.graph.entry])

        def needed_in(node: Node, operands: Iterable[Term]) -> None:
            for operand in operands:
                if operand.depth:
                    place = self.places.get(operand, node)
                    while not dominators.dominates(place, node):
                        place = dominators.immediate(place) or self.graph.entry
                    self.places[operand] = place

        for node in self.graph.nodes:
            for step in node.placed():
                needed_in(node, step.operands if step in self.ranks else ())
            needed_in(node, [node.subject] if node.subject else ())
            for edge in node.edges:
                needed_in(node, [value for phi, value in edge.moves.items() if phi in self.ranks])
        for formula in sorted([term for term in self.ranks if term.depth], key=lambda term: -term.depth):
            needed_in(self.places[formula], formula.operands)

    def _in_rank_order(self, terms: Collection[Term]) -> list[Term]:
        return sorted(filter(self.ranks.__contains__, terms), key=self.ranks.__getitem__) if terms else []

    def statements(self) -> Iterator[Statement]:
        formulas: dict[Node, list[Term]] = defaultdict(list)
        for formula, node in self.places.items():
            formulas[node].append(formula)
        for node in self.graph.nodes:
            yield Statement(node, "", (), node.line)
            for phi in self._in_rank_order(self.graph.phis(node)):
                yield self._phi(phi, node)
            for step in self._in_order(node):
                yield from self._with_operands(step, node)
            # What only the edges or later blocks need comes last, yet before a terminator whose result it may use.
            for formula in self._in_rank_order(formulas[node]):
                yield from self._with_operands(formula, node)
            yield from self._ending(node)

    def _in_order(self, node: Node) -> list[Term]:
        stack: list[Term] = []
        ordered: list[Term] = []
        reads: list[Step] = []
        is_static = node is self.graph.entry
        for step in node.steps:
            if step.role is Role.EFFECT:
                if reads:
                    later = [read for read in reads if is_unaffected(read, step)] if len(reads) < MOST_CARRIED else []
                    ordered += self._in_rank_order([read for read in reads if read not in later])
                    reads = later
                    self.places.update(dict.fromkeys(later, node))  # so that whatever needs one lists it first
                ordered.append(step)
                is_static = is_static and not (step.operands and step.operands[0].name == "@llvm.stacksave")
            else:
                (stack if is_static and step.role is Role.STACK else reads).append(step)
        return [*self._in_rank_order(stack), *ordered, *self._in_rank_order(reads)]

    def _with_operands(self, root: Term, node: Node) -> Iterator[Statement]:
        waiting = [root]
        while waiting:
            term = waiting.pop()
            missing = [each for each in term.operands if each not in self.listed and self.places.get(each) is node]
            if missing:
                waiting += [term, *reversed(missing)]
            elif term not in self.listed:
                self.listed.add(term)
                if isinstance(term, Step | Formula) and not is_slot(term):
                    yield Statement(None if term.type is VOID else term, term.template, term.operands, term.line)

    def _phi(self, phi: Term, node: Node) -> Statement:
        assert isinstance(phi, Phi)
        pairs = [(edge.moves[phi], source) for source, edge in self.graph.incoming[node]]
        template = f"phi {phi.type} " + ", ".join([f"[ {HOLE}, {HOLE} ]"] * len(pairs))
        return Statement(phi, template, [each for pair in pairs for each in pair], phi.line)

    def _ending(self, node: Node) -> Iterator[Statement]:
        targets = [edge.target for edge in node.edges]
        if last := node.terminator:
            yield Statement(None if last.type is VOID else last, last.template, [*last.operands, *targets], last.line)
        elif node.subject is None:
            yield Statement(None, f"br label {HOLE}", targets, node.last_line)
        elif len(targets) == 2:
            type_, case = node.subject.type, node.edges[1].case
            condition = HOLE if type_ == I1 and case == 1 else f"(icmp eq {type_} {HOLE}, {case})"
            template = f"br i1 {condition}, label {HOLE}, label {HOLE}"
            yield Statement(None, template, [node.subject, *reversed(targets)], node.last_line)
        else:
            type_ = node.subject.type
            yield Statement(None, f"switch {type_} {HOLE}, label {HOLE} [", [node.subject, targets[0]], node.last_line)
            for edge in node.edges[1:]:
                yield Statement(None, f"  {type_} {edge.case}, label {HOLE}", [edge.target], node.last_line)
            yield Statement(None, "]", (), node.last_line)
