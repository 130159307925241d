"""Walks over a control-flow graph, none of them recursive. A change to any terminator invalidates their answers."""

from collections.abc import Container, Iterable, Mapping, Sequence

from ..ir.instructions import Block

Graph = Mapping[Block, Sequence[Block]]


def successor_graph(blocks: Iterable[Block]) -> dict[Block, list[Block]]:
    """A block is listed once for each edge to it."""
    return {block: [each for each in block.instructions[-1].operands if type(each) is Block] for block in blocks}


def reversed_graph(graph: Graph) -> dict[Block, list[Block]]:
    predecessors: dict[Block, list[Block]] = {block: [] for block in graph}
    for block, successors in graph.items():
        for successor in successors:
            predecessors[successor].append(block)
    return predecessors


def reachable(graph: Graph, starts: Iterable[Block], avoiding: Container[Block] = ()) -> set[Block]:
    """`starts` and all that they lead to, without entering a block in `avoiding`."""
    waiting = [start for start in starts if start not in avoiding]
    found = set(waiting)
    while waiting:
        for successor in graph[waiting.pop()]:
            if successor not in found and successor not in avoiding:
                found.add(successor)
                waiting.append(successor)
    return found


def reverse_postorder(graph: Graph, roots: Iterable[Block]) -> list[Block]:
    """The reachable blocks, each before its successors except along back edges."""
    order: list[Block] = []
    seen: set[Block] = set()
    path: list[Block] = []
    remaining = [iter(roots)]
    while remaining:
        for block in remaining[-1]:
            if block not in seen:
                seen.add(block)
                path.append(block)
                remaining.append(reversed(graph[block]))
                break
        else:
            remaining.pop()
            if path:
                order.append(path.pop())
    order.reverse()
    return order
