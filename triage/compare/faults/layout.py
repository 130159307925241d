"""Places a small directed graph in rows, top down, after Sugiyama.

An edge that closes a cycle is turned round while the rows are found. An edge that spans rows gets a narrow place of its
own in each, so it passes between the boxes and never through one.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from splitter.cfg.graph import reverse_postorder

Point = tuple[float, float]
Link = tuple[int, int]

ROW_GAP = 40
COLUMN_GAP = 56  # room for an edge's label
SWEEPS = 4


class Layout(NamedTuple):
    """Each route goes from its source's border to its target's, and is upright at each of its points."""

    width: float
    height: float
    centres: list[Point]
    routes: list[list[Point]]


def lay_out(sizes: Sequence[Point], edges: Sequence[Link]) -> Layout:
    """Nodes are numbered as `sizes` has them, and a cycle is entered at its first."""
    successors = {node: [target for source, target in edges if source == node] for node in range(len(sizes))}
    order = reverse_postorder(successors, successors)
    turned = {(source, target) for source, target in edges if order.index(target) < order.index(source)}
    downward = [edge[::-1] if edge in turned else edge for edge in edges]
    row_of = [0] * len(sizes)
    for node in order:
        row_of[node] = max((row_of[upper] + 1 for upper, lower in downward if lower == node), default=0)
    boxes, chains = list(sizes), []
    for upper, lower in downward:
        passed = range(row_of[upper] + 1, row_of[lower])
        chains.append([upper, *range(len(boxes), len(boxes) + len(passed)), lower])
        boxes += [(0, 0)] * len(passed)
        row_of += passed

    rows = [[node for node, row in enumerate(row_of) if row == number] for number in range(max(row_of, default=-1) + 1)]
    xs = _columns(rows, [width for width, _ in boxes], [link for chain in chains for link in pairwise(chain)])
    ys, bottom = [0.0] * len(boxes), 0.0
    for members in rows:
        height = max(boxes[node][1] for node in members)
        for node in members:
            ys[node] = bottom + height / 2
            boxes[node] = boxes[node] if node < len(sizes) else (0, height)
        bottom += height + ROW_GAP

    def port(node: int, index: int, end: int) -> Point:
        """Where a chain meets a box. The chains of one side share it out, in the order in which they lead away."""
        sharing = [
            (xs[chain[1 if end == 0 else -2]], number) for number, chain in enumerate(chains) if chain[end] == node
        ]
        share = ([number for _, number in sorted(sharing)].index(index) + 1) / (len(sharing) + 1)
        return xs[node] + (share - 0.5) * boxes[node][0], ys[node] + boxes[node][1] / (2 if end == 0 else -2)

    routes = []
    for index, (edge, chain) in enumerate(zip(edges, chains, strict=True)):
        between = [(xs[node], ys[node] + side * boxes[node][1] / 2) for node in chain[1:-1] for side in (-1, 1)]
        route = [port(chain[0], index, 0), *between, port(chain[-1], index, -1)]
        routes.append(route[::-1] if edge in turned else route)
    width = max((x + box[0] / 2 for x, box in zip(xs, boxes, strict=True)), default=0)
    return Layout(width, max(bottom - ROW_GAP, 0), list(zip(xs, ys, strict=True))[: len(sizes)], routes)


def _columns(rows: list[list[int]], widths: list[float], links: list[Link]) -> list[float]:
    """Row by row, down and up in turn, each node moves towards the middle of its neighbours in the row before."""
    above, below = defaultdict(list), defaultdict(list)
    for upper, lower in links:
        above[lower].append(upper)
        below[upper].append(lower)
    xs = [0.0] * len(widths)
    for order, neighbours in [(rows, above), (rows[::-1], below)] * SWEEPS + [(rows, above)]:
        for row in order:
            wanted = {node: fmean([xs[other] for other in neighbours[node] or [node]]) for node in row}
            row.sort(key=wanted.__getitem__)
            xs[row[0]] = wanted[row[0]]
            for left, right in pairwise(row):
                xs[right] = max(wanted[right], xs[left] + (widths[left] + widths[right]) / 2 + COLUMN_GAP)
            pushed = fmean([xs[node] - wanted[node] for node in row])
            for node in row:
                xs[node] -= pushed
    leftmost = min((x - width / 2 for x, width in zip(xs, widths, strict=True)), default=0)
    return [x - leftmost for x in xs]
