"""How toolchains fare, side by side and from build to build: their failures, and the size of their frames."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Sum

from triage.cases.models import Implementation, Run
from triage.running.results import Outcome

from . import builds, toolchains
from .timeline import FAILURES


@dataclass(frozen=True)
class Tally:
    """How many cases have each outcome on one implementation or build."""

    implementation: Implementation
    outcomes: Counter[str]

    @property
    def failing(self) -> int:
        return sum(self.outcomes[outcome] for outcome in FAILURES)

    @property
    def judged(self) -> int:
        return self.failing + self.outcomes[Outcome.OK]

    @property
    def gaps(self) -> int:
        return self.outcomes[Outcome.UNREADABLE] + self.outcomes[Outcome.UNSUPPORTED]

    @property
    def pending(self) -> int:
        return self.outcomes[Outcome.PENDING]


@dataclass(frozen=True)
class Point(Tally):
    # Both are of the cases that have frames on every build that has any, so that a new case does not look like growth.
    frame_bytes: int | None = None
    framed_cases: int = 0


def of_columns() -> list[Tally]:
    """A toolchain that has been removed is among them while it has results."""
    return [each for each in _tallies(toolchains.columns(removed=True)) if each.implementation.active or each.outcomes]


def _tallies(implementations: list[Implementation]) -> list[Tally]:
    found = {row.pk: Tally(row, Counter()) for row in implementations}
    runs = Run.objects.filter(implementation__in=implementations)
    for row, outcome, count in runs.values_list("implementation", "outcome").annotate(count=Count("*")):
        found[row].outcomes[outcome] = count
    return list(found.values())


def over_builds(toolchain: Implementation) -> list[Point]:
    """Oldest first. A build that still has cases to run gets no frame size, and has no say in which cases count."""
    kept = _tallies(builds.of(toolchain))
    complete = [each.implementation for each in kept if not each.pending]
    framed = Run.objects.filter(implementation__in=complete, frame_bytes__gt=0)
    measured = framed.values("implementation").distinct().count()
    shared = framed.values("case").annotate(builds=Count("*")).filter(builds=measured).values("case")
    sums = (
        framed.filter(case__in=shared).values_list("implementation").annotate(size=Sum("frame_bytes"), cases=Count("*"))
    )
    frames = {build: (size, cases) for build, size, cases in sums}
    return [Point(each.implementation, each.outcomes, *frames.get(each.implementation.pk, ())) for each in kept]
