"""Which locals are alive at a suspend, at the same time as each other, or used on both sides of a suspend?

Each question is one forward dataflow over all the locals at once, with a bit for each in a Python integer. Moving a
lifetime marker or changing the control-flow graph invalidates the answers.
"""

from collections.abc import Iterable, Iterator, Mapping

from splitter.cfg.graph import Graph
from splitter.ir.instructions import Block, Instruction

from .addresses import Local
from .crossing import SuspendCrossing, SuspendPoint


def _flow(
    order: list[Block], graph: Graph, added: Mapping[Block, int], removed: Mapping[Block, int]
) -> dict[Block, int]:
    """The bits that may be set on entry to each block of `graph`, if blocks remove and then add some."""
    positions = {block: position for position, block in enumerate(order)}
    entering = dict.fromkeys(order, 0)
    is_waiting = bytearray(len(order))
    for block in added:
        if block in graph:
            is_waiting[positions[block]] = True
    position = 0
    while (position := is_waiting.find(True, position)) >= 0:
        is_waiting[position] = False
        block = order[position]
        bits = entering[block]
        if block in removed:
            bits &= ~removed[block]
        if block in added:
            bits |= added[block]
        for successor in graph[block]:
            before = entering[successor]
            after = before | bits if before else bits
            if after != before:
                entering[successor] = after
                place = positions[successor]
                is_waiting[place] = True
                if place < position:
                    position = place
    return entering


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class Lifetimes:
    """A local may be alive wherever a path leads from one of its `starts` without meeting one of its `ends`."""

    def __init__(self, crossing: SuspendCrossing, locals_: list[Local]) -> None:
        self._crossing = crossing
        self._locals = locals_
        self._markers: dict[Instruction, list[tuple[int, bool]]] = {}
        for number, local in enumerate(locals_):
            for marker in local.ends:
                self._markers.setdefault(marker, []).append((number, False))
            for marker in local.starts:
                self._markers.setdefault(marker, []).append((number, True))
        started: dict[Block, int] = {}
        ended: dict[Block, int] = {}
        for block in {marker.block for marker in self._markers}:
            alive = dead = 0
            for number, is_start in self._events(block):
                if is_start:
                    alive |= 1 << number
                else:
                    alive &= ~(1 << number)
                    dead |= 1 << number
            started[block], ended[block] = alive, dead
        self._entering = _flow(crossing.order, crossing.graph, started, ended)

    def _events(self, block: Block) -> list[tuple[int, bool]]:
        return [event for each in block.instructions if each in self._markers for event in self._markers[each]]

    def suspended(self) -> dict[Local, SuspendPoint]:
        """Each local that may be alive at a suspend, with the first such."""
        found: dict[Local, SuspendPoint] = {}
        seen = 0
        for point in self._crossing.points.values():
            alive = self._entering.get(point.resume, 0)
            found.update((self._locals[number], point) for number in _members(alive & ~seen))
            seen |= alive
        return found

    def alive_at_starts(self) -> list[int]:
        """For each local, the bits of those that may be alive when it starts. Two overlap if either has the other."""
        overlaps = [0] * len(self._locals)
        for block in {marker.block for marker in self._markers}:
            alive = self._entering.get(block, 0)
            for number, is_start in self._events(block):
                if is_start:
                    overlaps[number] |= alive
                    alive |= 1 << number
                else:
                    alive &= ~(1 << number)
        return overlaps


def touched_across_suspend(crossing: SuspendCrossing, touches: Mapping[Local, Iterable[Block]]) -> dict[Local, Block]:
    """The locals for which a suspend can come between two of their blocks, each with the later block."""
    if not touches:
        return {}
    touching: dict[Block, int] = {}
    for number, blocks in enumerate(touches.values()):
        for block in blocks:
            touching[block] = touching.get(block, 0) | 1 << number
    touched = _flow(crossing.order, crossing.graph, touching, {})
    carried = {resume: touched.get(resume, 0) for resume in crossing.points}
    crossed = {**_flow(crossing.order, crossing.resumed, carried, {}), **carried}

    locals_ = list(touches)
    found: dict[Local, Block] = {}
    for block, bits in touching.items():
        for number in _members(bits & crossed.get(block, 0)):
            found.setdefault(locals_[number], block)
    return found
