"""Brings control flow to one shape, whether or not SimplifyCFG has been over it.

Every conditional branch becomes a test of one subject. Then each edge is led past the blocks that have no effect,
for as long as the way is certain, and blocks that follow each other are joined:

    a:  br label %join                               a:  br label %zero
    join:  %dest = phi i32 [ 0, %a ], ...
           %is = icmp eq i32 %dest, 0
           br i1 %is, label %zero, label %other
"""

from collections import Counter
from collections.abc import Callable, Set

from splitter.cfg.graph import reachable
from splitter.ir.types import I1, PTR, VOID

from ..spelling import HOLE
from .constants import propagate_constants
from .graph import Edge, Graph, Node
from .loads import merge_repeated_loads, speculate_loads
from .terms import DEEPEST_FORMULA, Formula, Literal, Phi, Role, Step, Term, can_make_poison, number_of
from .variables import rebuild_phis, remove_dead_code, remove_needless_phis

MOST_ROUNDS = 25  # each round is sound by itself, so stopping early can only leave more to be shown
MOST_VALUES = 200  # that a search for the values of a subject looks at
MOST_BYPASSED = 8  # blocks with phis that one edge passes in one round, since it takes over all their moves

Possible = Callable[[Term], Set[int] | None]
"""The values that a load can give, if they are known."""


def simplify(graph: Graph, loaded: Possible) -> None:
    """Selects are first opened into branches, where they can be followed, and what is left is closed again."""
    propagate_constants(graph)
    _mark_loops(graph)
    _tidy_values(graph)
    _settle(graph, loaded, is_opening=True)
    if any(map(_can_close, graph.nodes)):
        _settle(graph, loaded, is_opening=False)


def _mark_loops(graph: Graph) -> None:
    """A loop's promise hangs on the branches that close it, which come and go. So it becomes a line of its header."""
    if not any(node.loop_promises for node in graph.nodes):
        return
    positions = {node: position for position, node in enumerate(graph.nodes)}
    for header in graph.nodes:
        latches = [node for node, _ in graph.incoming[header] if positions[node] >= positions[header]]
        for promise in sorted({promise for latch in latches for promise in latch.loop_promises}):
            mark = f"; this loop has {promise}"
            header.steps.insert(0, Step(Term(VOID, "", header.line), "loop", mark, (), Role.EFFECT))


def _settle(graph: Graph, loaded: Possible, is_opening: bool) -> None:
    for _ in range(MOST_ROUNDS):
        if not (_Round(graph, loaded, is_opening).run() or speculate_loads(graph) or merge_repeated_loads(graph)):
            return
        _tidy_values(graph)


def _tidy_values(graph: Graph) -> None:
    remove_dead_code(graph)
    for _ in range(MOST_ROUNDS):
        if not remove_needless_phis(graph):
            return
        remove_dead_code(graph)


def _can_close(node: Node) -> bool:
    if node.subject is None or len(node.edges) != 2:
        return False
    otherwise, equal = [edge.target for edge in node.edges]
    return otherwise is equal or otherwise.is_unreachable or equal.is_unreachable


class _Round:
    def __init__(self, graph: Graph, loaded: Possible, is_opening: bool) -> None:
        self.graph = graph
        self.terms = graph.terms
        self.loaded = loaded
        self.is_opening = is_opening
        self.truths = (graph.terms.true, graph.terms.false)
        self.changed = False
        self.tests: dict[tuple[object, ...], Node] = {}
        self.displaced: set[Term] = set()
        self.bypassed: Counter[Edge] = Counter()
        self.assigned: dict[Term, list[tuple[Node, Edge]]] = {}

    def run(self) -> bool:
        graph = self.graph
        self._join_blocks()
        self.assigned = {phi: graph.incoming[node] for node in graph.nodes for phi in graph.phis(node)}
        possible = {node: self._possible(node.subject) for node in graph.nodes if node.subject}
        for node, values in possible.items():
            self._drop_impossible(node, values)
        for node in reversed(graph.nodes):
            self._settle_assumptions(node)
            self._simplify(node)
            self._find_twin(node)
        if self.changed:
            graph.survey()
            rebuild_phis(graph, self.displaced)
        return self.changed

    def _simplify(self, node: Node) -> None:
        self._find_subject(node)
        for edge in node.edges:
            self._thread(node, edge)
        self._absorb_next_test(node)
        self._drop_needless_cases(node)
        if not self.is_opening:
            self._close(node)

    def _find_twin(self, node: Node) -> None:
        """Blocks that end with the same test, which leads the same ways, share it."""
        if node.subject is None:
            return
        key = (node.subject, *[(edge.case, edge.target, frozenset(edge.moves.items())) for edge in node.edges])
        twin = self.tests.setdefault(key, node)
        if twin is node:
            return
        if twin in self.graph.incoming:  # and so not yet a block of the test alone
            self.tests[key] = Node(twin.name, twin.last_line)
            self.tests[key].end_like(twin)
            self._jump(twin, Edge(self.tests[key], {}))
        self._jump(node, Edge(self.tests[key], {}))

    def _settle_assumptions(self, node: Node) -> None:
        """To assume what is true says nothing, and to assume what is false says that this is never reached."""
        settled = {
            step: step.operands[1] for step in node.steps if _is_assumption(step) and step.operands[1] in self.truths
        }
        for step, truth in settled.items():
            if truth is self.terms.false:
                del node.steps[node.steps.index(step) :]
                node.terminator = None
                self._jump(node, Edge(self.graph.unreachable, {}))
                return
            node.steps.remove(step)
            self.changed = True

    def _join_blocks(self) -> None:
        joined: set[Node] = set()
        for node in self.graph.nodes:
            while node not in joined and node.is_jump:
                (edge,) = node.edges
                if edge.moves or len(self.graph.incoming[edge.target]) > 1 or edge.target is self.graph.entry:
                    break
                joined.add(edge.target)
                node.steps += edge.target.steps
                node.end_like(edge.target)
        if joined:
            self.changed = True
            self.graph.survey()

    # One test

    def _jump(self, node: Node, edge: Edge) -> None:
        node.jump(edge)
        self.changed = True

    def _retest(self, node: Node, subject: Term, case: int, equal: Edge, otherwise: Edge) -> None:
        node.subject = subject
        node.edges = [Edge(otherwise.target, otherwise.moves), Edge(equal.target, equal.moves, case)]
        self.changed = True

    def _find_subject(self, node: Node) -> None:
        """Looks through negations, comparisons with a constant and, while opening, selects."""
        while subject := node.subject:
            if (number := number_of(subject)) is not None:
                self._jump(node, node.edge_for(number))
            elif subject.type == I1 and [edge.case for edge in node.edges] != [None, 1]:
                self._retest(node, subject, 1, node.edge_for(1), node.edge_for(0))
            elif opposite := self.terms.negated(subject):
                self._retest(node, opposite, 1, node.edges[0], node.edges[1])
            elif _is_equality(subject) and (number := number_of(subject.operands[1])) is not None:
                self._retest(node, subject.operands[0], number, node.edges[1], node.edges[0])
            elif self.is_opening and (choice := self._as_choice(subject)):
                condition, *arms = choice
                self._retest(node, condition, 1, *[self._edge_to_test(node, arm) for arm in arms])
            else:
                return

    def _as_choice(self, term: Term) -> tuple[Term, Term, Term] | None:
        """A condition and the two values that it chooses between, one of them a constant."""
        if not isinstance(term, Formula) or term.operands[0].type != I1:
            return None
        if term.opcode == "select" and any(number_of(arm) is not None for arm in term.operands[1:]):
            return term.operands[0], term.operands[1], term.operands[2]
        if term.opcode not in ("and", "or") or not _is_poison_only_if(term.operands[1], term.operands[0]):
            return None
        if term.opcode == "and":
            return term.operands[0], term.operands[1], self.terms.false
        return None if can_make_poison(term) else (term.operands[0], self.terms.true, term.operands[1])

    def _edge_to_test(self, node: Node, subject: Term) -> Edge:
        edges = [Edge(edge.target, dict(edge.moves), edge.case) for edge in node.edges]
        return Edge(Node(node.name, node.last_line, subject=subject, edges=edges, last_line=node.last_line), {})

    def _drop_needless_cases(self, node: Node) -> None:
        if node.subject is None:
            return
        default, *cases = node.edges
        kept = sorted([edge for edge in cases if not _alike(edge, default)], key=lambda edge: edge.case or 0)
        if not kept:
            self._jump(node, default)
        elif kept != cases:
            node.edges = [default, *kept]
            self.changed = True

    def _possible(self, subject: Term) -> Set[int] | None:
        """All values of a subject that only ever holds constants."""
        if isinstance(subject, Step):
            return self.loaded(subject)
        numbers: set[int] = set()
        waiting, seen = [subject], {subject}
        while waiting:
            term = waiting.pop()
            if (number := number_of(term)) is not None:
                numbers.add(number)
            elif isinstance(term, Phi) and len(seen) < MOST_VALUES:
                fresh = {edge.moves[term] for _, edge in self.assigned[term]} - seen
                seen |= fresh
                waiting += fresh
            elif isinstance(term, Formula) and term.opcode == "select":
                waiting += set(term.operands[1:]) - seen
                seen.update(term.operands[1:])
            else:
                return None
        return numbers

    def _drop_impossible(self, node: Node, values: Set[int] | None) -> None:
        """A test goes if all values that its subject can have lead the same way."""
        if values:
            by_case = {edge.case: edge for edge in node.edges}
            if isinstance(node.subject, Step):  # an index that is never stored is a fault to show, not dead code
                if not _ends_at_once(node.edges[0].target):
                    return
                values = {*values, *[case for case in by_case if case is not None]}
            first, *others = [by_case.get(value, node.edges[0]) for value in values]
            if all(_alike(first, other) for other in others):
                self._jump(node, first)

    def _close(self, node: Node) -> None:
        """A test of two ways becomes selects if both lead to one block, and an assumption if one is unreachable."""
        if node.subject is None or not _can_close(node):
            return
        otherwise, equal = node.edges
        condition = node.subject
        if condition.type != I1:
            case = self.terms.integer(condition.type, equal.case or 0)
            condition = self.terms.comparison(Term(I1, "%is", node.last_line), "eq", condition, case)
        if equal.target is otherwise.target:
            moves = {
                phi: self.terms.select(phi, condition, equal.moves.get(phi, phi), otherwise.moves.get(phi, phi))
                for phi in equal.moves | otherwise.moves
            }
            self._jump(node, Edge(equal.target, moves))
        elif otherwise.target.is_unreachable:
            self._assume(node, condition, equal)
        else:
            self._assume(node, self.terms.negation(condition), otherwise)

    def _assume(self, node: Node, condition: Term, edge: Edge) -> None:
        operands = [self.terms.literal(PTR, "@llvm.assume"), condition]
        like = Term(VOID, "", node.last_line)
        node.steps.append(Step(like, "call", f"call void {HOLE}(i1 {HOLE})", operands, Role.EFFECT))
        self._jump(node, edge)

    # Edges

    def _thread(self, node: Node, edge: Edge) -> None:
        passed = {node, edge.target}
        while not edge.target.steps and edge.target.terminator is None:
            onward = self._way_on(node, edge)
            if (
                onward is None
                or onward.target is edge.target
                or (onward.target in passed and onward.target is not node)
            ):
                return
            if edge.moves or onward in self.bypassed:
                bypassed = self.bypassed[edge] + self.bypassed[onward] + bool(edge.moves)
                assigned = [*edge.moves.values(), *onward.moves.values()]
                if bypassed > MOST_BYPASSED or any(value.depth > DEEPEST_FORMULA for value in assigned):
                    return
                self.bypassed[edge] = bypassed
            edge.target, edge.moves = onward.target, self._then(edge, onward)
            self.changed = True
            if edge.target is node:
                return
            passed.add(edge.target)

    def _way_on(self, node: Node, edge: Edge) -> Edge | None:
        """The edge that is taken next, if taking `edge` settles that."""
        test = edge.target
        if test.subject is None:
            return test.edges[0]
        subject = self.terms.substitute(test.subject, dict(edge.moves))
        if subject is node.subject and edge.case is not None:
            return test.edge_for(edge.case)
        if subject is node.subject and subject.type == I1:
            return test.edge_for(0)
        number = number_of(subject)
        return None if number is None else test.edge_for(number)

    def _then(self, first: Edge, second: Edge) -> dict[Term, Term]:
        """The moves of two edges in a row."""
        if not first.moves:
            return dict(second.moves)
        self.displaced.update(first.moves)
        known = dict(first.moves)
        return first.moves | {phi: self.terms.substitute(value, known) for phi, value in second.moves.items()}

    def _absorb_next_test(self, node: Node) -> None:
        """`if x == 0 ... else if x == 2 ...` is one switch."""
        if node.subject is None or node.subject.type == I1:
            return
        default = node.edges[0]
        test = default.target
        if test.steps or test is node or test.subject is None:
            return
        if self.terms.substitute(test.subject, dict(default.moves)) is node.subject:
            settled = {edge.case for edge in node.edges[1:]}
            onward = [edge for edge in test.edges if edge.case not in settled]
            absorbed = [Edge(edge.target, self._then(default, edge), edge.case) for edge in onward]
            node.edges = [absorbed[0], *node.edges[1:], *absorbed[1:]]
            self.changed = True


def _is_poison_only_if(second: Term, first: Term) -> bool:
    """`and` and `or` pass on the poison of their second operand, even where a branch on the first would not ask."""
    shared = reachable(lambda term: term.operands if _passes_poison_on(term) else (), [first])
    parts = reachable(lambda term: term.operands if term.depth else (), [second], avoiding=shared)
    return all(not can_make_poison(each) if isinstance(each, Formula) else _is_defined(each) for each in parts)


def _passes_poison_on(term: Term) -> bool:
    return isinstance(term, Formula) and term.opcode in ("icmp", "and", "or", "xor", "add", "sub", "zext", "trunc")


def _is_defined(term: Term) -> bool:
    if isinstance(term, Step):
        return term.opcode == "freeze" or "!noundef" in term.template
    return number_of(term) is not None or term.name == "null"


def _ends_at_once(node: Node) -> bool:
    """In `unreachable`, be it the block's own or the one that all share."""
    return node.is_unreachable or (not node.steps and node.is_jump and node.edges[0].target.is_unreachable)


def _alike(first: Edge, second: Edge) -> bool:
    return first.target is second.target and first.moves == second.moves


def _is_assumption(step: Step) -> bool:
    return len(step.operands) == 2 and step.operands[0].name == "@llvm.assume"


def _is_equality(term: Term) -> bool:
    return isinstance(term, Formula) and term.template.startswith("icmp eq ") and isinstance(term.operands[1], Literal)
