"""Walks over a control-flow graph, none of them recursive. A change to any terminator invalidates their answers."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from splitter.ir.function import Function
from splitter.ir.instructions import Block

Node = TypeVar("Node", bound=Hashable)
Graph = Mapping[Block, Sequence[Block]]
#: Any graph: a table of each node's successors, or a function that gives them.
Edges = Mapping[Node, Iterable[Node]] | Callable[[Node], Iterable[Node]]


class ControlFlow(NamedTuple):
    """A function's graph both ways round. Who has made it hands it on, so that it is not made again."""

    successors: dict[Block, list[Block]]
    predecessors: dict[Block, list[Block]]


def control_flow(blocks: Iterable[Block]) -> ControlFlow:
    successors = successor_graph(blocks)
    return ControlFlow(successors, reversed_graph(successors))


def successor_graph(blocks: Iterable[Block]) -> dict[Block, list[Block]]:
    """A block is listed once for each edge to it."""
    graph: dict[Block, list[Block]] = {}
    for block in blocks:
        terminator = block.instructions[-1]
        graph[block] = terminator.operands[terminator.form.edges]  # type: ignore[assignment]
    return graph


def reversed_graph(graph: Mapping[Node, Sequence[Node]]) -> dict[Node, list[Node]]:
    predecessors: dict[Node, list[Node]] = {block: [] for block in graph}
    for block, successors in graph.items():
        for successor in successors:
            predecessors[successor].append(block)
    return predecessors


def reachable(graph: Edges[Node], starts: Iterable[Node], avoiding: Container[Node] = ()) -> set[Node]:
    """`starts` and all that they lead to, without entering a block in `avoiding`."""
    successors = graph if callable(graph) else graph.__getitem__
    found: set[Node] = set()
    reached = list(starts)
    for node in reached:
        if node not in found and node not in avoiding:
            found.add(node)
            reached += successors(node)
    return found


def reachable_blocks(function: Function) -> set[Block]:
    return reachable(successor_graph(function.blocks), function.blocks[:1])


def _breadth_first(graph: Edges[Node], starts: Iterable[Node]) -> Iterator[tuple[Node, Node | None]]:
    """Each node that is reached, nearest first, with the one that it is reached from."""
    successors = graph if callable(graph) else graph.__getitem__
    found: list[tuple[Node, Node | None]] = [(start, None) for start in dict.fromkeys(starts)]
    seen = {start for start, _ in found}
    for node, source in found:
        yield node, source
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append((successor, node))


def distances(graph: Edges[Node], starts: Iterable[Node]) -> dict[Node, int]:
    """How many edges lie between `starts` and each node that they lead to. The nearest come first."""
    found: dict[Node, int] = {}
    for node, source in _breadth_first(graph, starts):
        found[node] = 0 if source is None else found[source] + 1
    return found


def shortest_path(graph: Edges[Node], starts: Iterable[Node], is_goal: Callable[[Node], bool]) -> list[Node]:
    """From one of `starts` to a goal, both included; empty if there is none."""
    came_from: dict[Node, Node | None] = {}
    for node, source in _breadth_first(graph, starts):
        came_from[node] = source
        if is_goal(node):
            path = [node]
            while (previous := came_from[path[-1]]) is not None:
                path.append(previous)
            return path[::-1]
    return []


def reverse_postorder(graph: Mapping[Node, Sequence[Node]], roots: Iterable[Node]) -> list[Node]:
    """The reachable blocks, each before its successors except along back edges."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    waiting: list[Node | None] = [*roots]  # None stands for the end of a block's successors
    waiting.reverse()
    while waiting:
        block = waiting.pop()
        if block is None:
            order.append(path.pop())
        elif block not in seen:
            seen.add(block)
            path.append(block)
            waiting.append(None)
            waiting += graph[block]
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
