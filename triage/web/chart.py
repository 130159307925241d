"""Lays out the chart of failures by version: one stacked bar for each implementation."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from triage.cases.models import Implementation
from triage.running.results import Outcome

FAILURES = [outcome for outcome in Outcome if outcome.is_failure]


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
