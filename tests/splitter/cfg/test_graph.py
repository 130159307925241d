from splitter.cfg.graph import distances, reachable, shortest_path

GRAPH = {0: [1, 2], 1: [3], 2: [4, 0], 3: [4], 4: [], 5: [0]}


def test_a_graph_is_a_table_or_a_function():
    assert reachable(GRAPH, [1]) == reachable(GRAPH.get, [1]) == {1, 3, 4}


def test_the_nearest_come_first():
    assert list(distances(GRAPH, [0]).items()) == [(0, 0), (1, 1), (2, 1), (3, 2), (4, 2)]


def test_a_shortest_path_has_both_its_ends():
    assert shortest_path(GRAPH, [0], lambda node: node == 4) == [0, 2, 4]
    assert shortest_path(GRAPH, [0], lambda node: node == 0) == [0]
    assert shortest_path(GRAPH, [0], lambda node: node == 5) == []
