"""Walks over a control-flow graph, none of them recursive. A change to any terminator invalidates their answers."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from splitter.ir.instructions import Block

Node = TypeVar("Node", bound=Hashable)
Graph = Mapping[Block, Sequence[Block]]


def successor_graph(blocks: Iterable[Block]) -> dict[Block, list[Block]]:
    """A block is listed once for each edge to it."""
    return {block: [each for each in block.instructions[-1].operands if type(each) is Block] for block in blocks}


def reversed_graph(graph: Mapping[Node, Sequence[Node]]) -> dict[Node, list[Node]]:
    predecessors: dict[Node, list[Node]] = {block: [] for block in graph}
    for block, successors in graph.items():
        for successor in successors:
            predecessors[successor].append(block)
    return predecessors


def reachable(
    graph: Mapping[Node, Sequence[Node]], starts: Iterable[Node], avoiding: Container[Node] = ()
) -> set[Node]:
    """`starts` and all that they lead to, without entering a block in `avoiding`."""
    waiting = [start for start in starts if start not in avoiding]
    found = set(waiting)
    while waiting:
        for successor in graph[waiting.pop()]:
            if successor not in found and successor not in avoiding:
                found.add(successor)
                waiting.append(successor)
    return found


def reverse_postorder(graph: Mapping[Node, Sequence[Node]], roots: Iterable[Node]) -> list[Node]:
    """The reachable blocks, each before its successors except along back edges."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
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


def on_cycles(graph: Mapping[Node, Sequence[Node]], order: Sequence[Node]) -> set[Node]:
    """The blocks that lead back to themselves. `order` is a reverse postorder, as Kosaraju's algorithm needs."""
    predecessors = reversed_graph(graph)
    seen = graph.keys() - order
    found: set[Node] = set()
    for block in order:
        component = reachable(predecessors, [block], avoiding=seen)
        seen |= component
        if len(component) > 1 or block in graph[block]:
            found |= component
    return found
