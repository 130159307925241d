"""Lays out the charts: a stacked bar of failures for each implementation or build, and a bar for its frames."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from triage.cases.history.progress import Point
from triage.cases.history.timeline import FAILURES
from triage.cases.models import Implementation
from triage.running.results import Outcome


class Segment(NamedTuple):
    outcome: Outcome
    cases: int
    start: float  # this and the width are percentages of the longest bar
    width: float


class Bar(NamedTuple):
    implementation: Implementation
    segments: list[Segment]
    failing: int
    judged: int  # the cases that it could read and has run
    gaps: int
    pending: int


def bars(outcomes: Mapping[Implementation, Counter[str]]) -> list[Bar]:
    failing = {row: sum(counts[outcome] for outcome in FAILURES) for row, counts in outcomes.items()}
    scale = 100 / max([1, *failing.values()])
    found = []
    for row, counts in outcomes.items():
        segments, below = [], 0
        for outcome in FAILURES:
            if cases := counts[outcome]:
                segments.append(Segment(outcome, cases, round(below * scale, 2), round(cases * scale, 2)))
                below += cases
        gaps = counts[Outcome.UNREADABLE] + counts[Outcome.UNSUPPORTED]
        found.append(Bar(row, segments, below, below + counts[Outcome.OK], gaps, counts[Outcome.PENDING]))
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
        return self.points[-1].build

    @property
    def framed_cases(self) -> int:
        return max(point.framed_cases for point in self.points)

    def rows(self) -> Iterator[BuildRow]:
        """The newest first."""
        failures = bars({point.build: point.outcomes for point in self.points})
        largest = max(point.frame_bytes or 1 for point in self.points)
        for position, point in reversed(list(enumerate(self.points))):
            before = self.points[position - 1] if position else None
            size = point.frame_bytes
            growth = size - before.frame_bytes if size and before and before.frame_bytes else 0
            width = round(100 * (size or 0) / largest, 2)
            yield BuildRow(failures[position], before.build if before else None, size, width, growth)
