"""Draws a few paths through a function, and nothing else of it, so that its size does not matter."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from splitter.cfg.graph import shortest_path
from splitter.ir.instructions import Block

from .landmarks import Caption
from .layout import COLUMN_GAP, Point, lay_out

HEAD_LENGTH = 10
CHARACTER_WIDTH = 7.4  # of the 12-pixel monospaced font that the page uses
LINE_HEIGHT = 17
PADDING = 8
LONGEST_TEXT = 38
MOST_CAPTIONS = 4
MOST_LANDMARKS = 5  # with more along the paths, they are counted rather than drawn


class Text(NamedTuple):
    words: str
    x: float
    y: float
    line: int  # of the module; 0 if there is nothing to link to
    kind: str


class Box(NamedTuple):
    """`kind` is that of its first caption, or `skipped` if it stands for several blocks."""

    x: float
    y: float
    width: float
    height: float
    kind: str
    texts: list[Text]


class Arrow(NamedTuple):
    """`curve` is an SVG path, which ends where `head`, the points of a triangle, begins."""

    curve: str
    head: str
    is_unwind: bool
    is_at_fault: bool
    label: Text | None


@dataclass(frozen=True)
class Picture:
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def way_between(starts: Iterable[Block], goals: Container[Block]) -> list[Block]:
    """The shortest; empty if there is none."""
    return shortest_path(lambda block: block.successors, starts, goals.__contains__)


@dataclass
class Sketch:
    """What is to be drawn. `captions` are what the explanation is about, and `landmarks` help to find one's way."""

    landmarks: Mapping[Block, list[Caption]]
    captions: dict[Block, list[Caption]] = field(default_factory=dict)
    blocks: dict[Block, None] = field(default_factory=dict)
    edges: dict[tuple[Block, Block], bool] = field(default_factory=dict)  # whether each is at fault

    def add_path(self, path: Sequence[Block], at_fault: bool = False) -> None:
        self.blocks.update(dict.fromkeys(path))
        for edge in pairwise(path):
            self.edges[edge] = at_fault or self.edges.get(edge, False)

    def add_caption(self, block: Block, caption: Caption) -> None:
        self.captions.setdefault(block, []).append(caption)

    def add_way_to(self, goal: Block) -> None:
        """From whichever block of the sketch is nearest."""
        self.add_path(way_between(self.blocks, [goal]))

    def draw(self) -> Picture:
        kept = self._worth_a_box()
        onward = dict(self.edges.keys())
        labels = {block: self._label(block) for block in self.blocks if block in kept}
        arrows = []
        for (source, target), at_fault in self.edges.items():
            if source not in kept:
                continue
            run = [source, target]
            while run[-1] not in kept:
                run.append(onward[run[-1]])
            arrows.append((source, target, _unwinds(source, target), at_fault))
            if len(run) > 2:
                labels[target] = self._label(target) if len(run) == 3 else self._label_of_run(run[1:-1])
                arrows.append((target, run[-1], _unwinds(run[-2], run[-1]), at_fault))
        return _laid_out(labels, arrows)

    def _worth_a_box(self) -> set[Block]:
        """All but those that merely lie on the way."""
        leaving = Counter(source for source, _ in self.edges)
        entering = Counter(target for _, target in self.edges)
        kept = {block for block in self.blocks if block in self.captions or (leaving[block], entering[block]) != (1, 1)}
        marked = [block for block in self.blocks if block in self.landmarks]
        kept.update(
            block for block in marked if len(marked) <= MOST_LANDMARKS or self.landmarks[block][0].kind == "begin"
        )
        unwinding = [source for source, target in self.edges if _unwinds(source, target)]
        return kept.union(unwinding if len(unwinding) <= MOST_LANDMARKS else ())

    def _label(self, block: Block) -> list[Caption]:
        captions = [*self.captions.get(block, ()), *self.landmarks.get(block, ())]
        return [Caption(block.ref, block.line, "name"), *captions[:MOST_CAPTIONS]]

    def _label_of_run(self, run: list[Block]) -> list[Caption]:
        label = [Caption(f"{len(run)} blocks, from {run[0].ref}", run[0].line, "skipped")]
        counts = {
            "suspends": sum(caption.kind == "suspend" for block in run for caption in self.landmarks.get(block, ())),
            "unwind edges": sum(_unwinds(*edge) for edge in pairwise(run)),
        }
        return label + [Caption(f"{what}: {count}", 0, "skipped") for what, count in counts.items() if count]


def _unwinds(source: Block, target: Block) -> bool:
    """A block without instructions stands for the caller."""
    return not target.instructions or source.terminator.unwind_destination is target


def _shortened(words: str) -> str:
    return words if len(words) <= LONGEST_TEXT else f"{words[: LONGEST_TEXT - 1]}…"


def _laid_out(labels: dict[Block, list[Caption]], edges: list[tuple[Block, Block, bool, bool]]) -> Picture:
    numbers = {block: number for number, block in enumerate(labels)}
    sizes = [
        (
            max(len(_shortened(caption.words)) for caption in label) * CHARACTER_WIDTH + 3 * PADDING,
            len(label) * LINE_HEIGHT + PADDING,
        )
        for label in labels.values()
    ]
    links = [(numbers[source], numbers[target]) for source, target, _, _ in edges]
    layout = lay_out(sizes, [(source, target) for source, target in links if source != target])
    centres = [(x + PADDING, y + PADDING) for x, y in layout.centres]
    routes = iter(layout.routes)
    arrows = []
    for (source, target), (_, _, is_unwind, at_fault) in zip(links, edges, strict=True):
        if source == target:
            points, tip = _loop(centres[source], sizes[source])
        else:
            points, tip = _curve([(x + PADDING, y + PADDING) for x, y in next(routes)])
        first, *rest = (f"{x:.1f},{y:.1f}" for x, y in points)
        (left_x, left_y), (right_x, right_y) = points[1:3]
        label = Text("unwind", round(max(left_x, right_x) + PADDING), round((left_y + right_y) / 2 + 4), 0, "edge")
        curve = f"M{first} C{' '.join(rest)}"
        arrows.append(Arrow(curve, _head(points[-1], tip), is_unwind, at_fault, label if is_unwind else None))
    boxes = list(map(_box, centres, sizes, labels.values()))
    return Picture(round(layout.width + 2 * PADDING + COLUMN_GAP), round(layout.height + 2 * PADDING), boxes, arrows)


def _curve(route: list[Point]) -> tuple[list[Point], Point]:
    """The points of the Bézier curves along a route, and the tip of the arrow's head, for which they leave room."""
    *way, (x, y) = route
    way.append((x, y - HEAD_LENGTH if y > way[-1][1] else y + HEAD_LENGTH))
    points = way[:1]
    for start, end in pairwise(way):
        middle = (start[1] + end[1]) / 2
        points += [(start[0], middle), (end[0], middle), end]
    return points, (x, y)


def _loop(centre: Point, size: Point) -> tuple[list[Point], Point]:
    """The same from a box to itself, at its right side."""
    side, out = centre[0] + size[0] / 2, centre[0] + size[0] / 2 + COLUMN_GAP * 0.7
    upper, lower = centre[1] - PADDING, centre[1] + PADDING
    return [(side, lower), (out, lower), (out, upper), (side + HEAD_LENGTH, upper)], (side, upper)


def _head(base: Point, tip: Point) -> str:
    across_x, across_y = (tip[1] - base[1]) * 0.45, (base[0] - tip[0]) * 0.45
    corners = [tip, (base[0] + across_x, base[1] + across_y), (base[0] - across_x, base[1] - across_y)]
    return " ".join([f"{x:.1f},{y:.1f}" for x, y in corners])


def _box(centre: Point, size: Point, label: list[Caption]) -> Box:
    left, top = round(centre[0] - size[0] / 2), round(centre[1] - size[1] / 2)
    texts = [
        Text(_shortened(caption.words), round(centre[0], 1), top + number * LINE_HEIGHT, caption.line, caption.kind)
        for number, caption in enumerate(label, 1)
    ]
    return Box(left, top, round(size[0]), size[1], label[:2][-1].kind, texts)
