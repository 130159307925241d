"""Lays out the charts: a stacked bar of failures for each implementation or build, and a bar for its frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from triage.cases.history.progress import Point, Tally
from triage.cases.history.timeline import FAILURES
from triage.cases.models import Implementation
from triage.running.results import Outcome


class Segment(NamedTuple):
    outcome: Outcome
    cases: int
    start: float  # this and the width are percentages of the longest bar
    width: float


@dataclass(frozen=True)
class Bar(Tally):
    segments: list[Segment]


def bars(tallies: Sequence[Tally]) -> list[Bar]:
    scale = 100 / max([1, *(tally.failing for tally in tallies)])
    found = []
    for tally in tallies:
        segments, below = [], 0
        for outcome in FAILURES:
            if cases := tally.outcomes[outcome]:
                segments.append(Segment(outcome, cases, round(below * scale, 2), round(cases * scale, 2)))
                below += cases
        found.append(Bar(tally.implementation, tally.outcomes, segments))
    return found


class BuildRow(NamedTuple):
    bar: Bar
    previous: Implementation | None
    frame_bytes: int | None
    frame_width: float  # a percentage of the largest
    growth: int  # since the build before, in bytes


@dataclass(frozen=True)
class History:
    points: list[Point]  # of one name, oldest first

    @property
    def toolchain(self) -> Implementation:
        return self.points[-1].implementation

    @property
    def framed_cases(self) -> int:
        return max(point.framed_cases for point in self.points)

    def rows(self) -> Iterator[BuildRow]:
        """The newest first."""
        failures = bars(self.points)
        largest = max(point.frame_bytes or 1 for point in self.points)
        for position, point in reversed(list(enumerate(self.points))):
            before = self.points[position - 1] if position else None
            size = point.frame_bytes
            growth = size - before.frame_bytes if size and before and before.frame_bytes else 0
            width = round(100 * (size or 0) / largest, 2)
            yield BuildRow(failures[position], before.implementation if before else None, size, width, growth)
