"""Which phis hold one constant on every path that can run? This is sparse conditional constant propagation.

A clone starts out as the whole coroutine with each suspend's result made constant. Much of it is dead, also inside
loops, where only taking an edge to be dead until it is shown to be live finds that out.
"""

from .graph import Edge, Graph
from .terms import Literal, Term, number_of
from .variables import replace

MOST_PASSES = 25


def propagate_constants(graph: Graph) -> None:
    values: dict[Term, Term] = {}  # a phi's constant, or the phi itself once it is known to vary
    for _ in range(MOST_PASSES):
        if _pass(graph, values):
            replace(graph, {phi: value for phi, value in values.items() if value is not phi})
            break
    has_changed = False
    for node in graph.nodes:
        if node.subject and (number := number_of(node.subject)) is not None:
            node.jump(node.edge_for(number))
            has_changed = True
    if has_changed:
        graph.survey()


def _pass(graph: Graph, values: dict[Term, Term]) -> bool:
    """Follows the edges that can run, given `values`. Returns whether no back edge has shown those to be wrong."""
    reached, passed = {graph.entry}, set()
    known: dict[Term, Term] = {}
    is_settled = True
    waiting = graph.nodes
    while waiting:
        for node in waiting:
            if node not in reached:
                continue
            passed.add(node)
            for phi in graph.phis(node):
                known[phi] = values[phi]
            edges: list[Edge] = node.edges
            if node.subject and (number := number_of(graph.terms.substitute(node.subject, known))) is not None:
                edges = [node.edge_for(number)]
            for edge in edges:
                reached.add(edge.target)
                for phi, assigned in edge.moves.items():
                    value = graph.terms.substitute(assigned, known)
                    if not isinstance(value, Literal) or values.setdefault(phi, value) is not value:
                        is_settled = is_settled and (edge.target not in passed or values[phi] is phi)
                        values[phi] = phi
        # A loop with several entries may be entered at a block that this order has put first.
        waiting = [node for node in waiting if node not in passed] if len(reached) > len(passed) else []
    return is_settled
