from hypothesis import given, settings
from hypothesis import strategies as st

from splitter.cfg.dominators import Dominators
from splitter.cfg.graph import reachable

NODES = st.integers(1, 12)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(NODES, NODES), max_size=30), st.lists(NODES, min_size=1, max_size=3))
def test_a_node_dominates_what_cannot_be_reached_without_it(edges, roots):
    graph = {node: [target for source, target in edges if source == node] for node in range(1, 13)}
    dominators = Dominators(graph, roots)
    reached = reachable(graph, roots)
    for above in graph:
        dominated = {below for below in graph if dominators.dominates(above, below)}
        assert dominated == reached - reachable(graph, roots, avoiding={above})
