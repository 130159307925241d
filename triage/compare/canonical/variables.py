"""Keeps a graph in SSA form, with no phi that says nothing and no value that nothing needs."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Set

from splitter.cfg.graph import reachable

from .graph import Graph, Node
from .terms import Phi, Role, Step, Term

_FOR_A_DEBUGGER = re.compile(r"\.debug[.\d]*$")


def rewrite_operands(graph: Graph, rewrite: Callable[[Term, Node], Term]) -> None:
    for node in graph.nodes:
        for step in node.placed():
            step.operands = [rewrite(operand, node) for operand in step.operands]
        if node.subject:
            node.subject = rewrite(node.subject, node)
        for edge in node.edges:
            if edge.moves:
                edge.moves = {phi: rewrite(value, node) for phi, value in edge.moves.items()}


def rebuild_phis(graph: Graph, displaced: Set[Term]) -> None:
    """Edges that now bypass a phi's block assign it on their way elsewhere. This gives each such variable new phis."""
    if displaced:
        _Rebuilder(graph, displaced).run()


class _Rebuilder:
    def __init__(self, graph: Graph, displaced: Set[Term]) -> None:
        self.graph = graph
        self.displaced = displaced
        self.assignments = {edge: edge.moves for _, edge in graph.edges()}
        self.mentioned: dict[Term, frozenset[Term]] = {}
        self.at_entry: dict[Node, dict[Term, Term]] = defaultdict(dict)
        self.unfinished: list[tuple[Term, Node]] = []

    def run(self) -> None:
        for edge, moves in self.assignments.items():
            edge.moves = {phi: value for phi, value in moves.items() if phi not in self.displaced}
        rewrite_operands(self.graph, self._local)
        while self.unfinished:
            variable, node = self.unfinished.pop()
            for source, edge in self.graph.incoming[node]:
                value = self.assignments[edge].get(variable, variable)
                edge.moves[self.at_entry[node][variable]] = self._local(value, source)

    def _local(self, term: Term, node: Node) -> Term:
        if not term.depth:
            return self._value(term, node) if term in self.displaced else term
        values = {variable: self._value(variable, node) for variable in self._variables_in(term)}
        return self.graph.terms.substitute(term, values) if values else term

    def _variables_in(self, root: Term) -> frozenset[Term]:
        waiting = [root]
        while waiting:
            term = waiting.pop()
            parts = term.operands if term.depth else ()
            if missing := [part for part in parts if part not in self.mentioned]:
                waiting += [term, *missing]
            elif term not in self.mentioned:
                own = frozenset([term] if term in self.displaced else [])
                self.mentioned[term] = own.union(*[self.mentioned[part] for part in parts])
        return self.mentioned[root]

    def _value(self, variable: Term, node: Node) -> Term:
        passed = []
        while variable not in self.at_entry[node]:
            incoming = self.graph.incoming[node]
            if len(incoming) == 1 and variable not in self.assignments[incoming[0][1]]:
                passed.append(node)
                node = incoming[0][0]
            else:
                self.at_entry[node][variable] = Phi(variable.type, variable.name, variable.line)
                self.unfinished.append((variable, node))
        value = self.at_entry[node][variable]
        for below in passed:
            self.at_entry[below][variable] = value
        return value


def remove_needless_phis(graph: Graph) -> bool:
    """Those that have one value on every edge, and those that repeat another."""
    values: dict[Term, list[Term]] = defaultdict(list)
    homes: dict[Term, Node] = {}
    users: dict[Term, list[Term]] = defaultdict(list)
    for _, edge in graph.edges():
        for phi, value in edge.moves.items():
            values[phi].append(value)
            homes[phi] = edge.target
            if isinstance(value, Phi):
                users[value].append(phi)

    replaced: dict[Term, Term] = {}
    by_content: dict[tuple[object, ...], Term] = {}
    waiting = OrderedDict.fromkeys(values)  # first in, first out: a phi of many phis is not looked at after each
    while waiting:
        phi, _ = waiting.popitem(last=False)
        if phi in replaced:
            continue
        incoming = [_follow(replaced, value) for value in values[phi]]
        others = set(incoming) - {phi}
        equal = (
            others.pop() if len(others) == 1 else _follow(replaced, by_content.setdefault((homes[phi], *incoming), phi))
        )
        if equal is not phi:
            replaced[phi] = equal
            waiting.update(dict.fromkeys(users[phi]))
            users[equal] += users.pop(phi)
    replace(graph, replaced)
    return bool(replaced)


def _follow(replaced: dict[Term, Term], term: Term) -> Term:
    passed = []
    while term in replaced:
        passed.append(term)
        term = replaced[term]
    replaced.update(dict.fromkeys(passed, term))
    return term


def replace(graph: Graph, replaced: dict[Term, Term]) -> None:
    """Gives each use of a key its value. Phis that are keys are no longer assigned."""
    if not replaced:
        return
    for _, edge in graph.edges():
        if edge.moves:
            edge.moves = {phi: value for phi, value in edge.moves.items() if phi not in replaced}
    known: dict[Term, Term] = {}
    substitute = graph.terms.substitute
    rewrite_operands(graph, lambda term, _: known.get(term) or substitute(term, known, replaced))


def remove_dead_code(graph: Graph) -> None:
    """Removes the loads, allocas and phis that no effect depends on. An alloca that is only marked goes too."""
    implied: dict[Term, list[Term]] = defaultdict(list)  # what a phi is assigned, and what marks an alloca
    needed: list[Term] = []
    for node in graph.nodes:
        for step in node.placed():
            if _only_marks(step):
                implied[step.operands[-1]].append(step)
            elif step.role is Role.EFFECT:
                needed.append(step)
        if node.subject:
            needed.append(node.subject)
        for edge in node.edges:
            for phi, value in edge.moves.items():
                implied[phi].append(value)

    live = reachable(lambda term: [*term.operands, *implied[term]] if term in implied else term.operands, needed)
    for node in graph.nodes:
        if not live.issuperset(node.steps):
            node.steps = [step for step in node.steps if step in live]
        for edge in node.edges:
            if not live.issuperset(edge.moves):
                edge.moves = {phi: value for phi, value in edge.moves.items() if phi in live}


def _only_marks(step: Step) -> bool:
    """Whether it is an alloca's lifetime marker, or fills one that LLVM adds so that a debugger can find the frame."""
    if step.opcode not in ("call", "store"):
        return False
    marked = step.operands[-1]
    if not (isinstance(marked, Step) and marked.opcode == "alloca"):
        return False
    return (
        bool(step.size and _FOR_A_DEBUGGER.search(marked.name))
        if step.opcode == "store"
        else step.operands[0].name.startswith("@llvm.lifetime.")
    )
