"""How a toolchain has fared from build to build: its failures, and the size of its frames."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import Count, Sum

from triage.cases.models import Implementation, Run
from triage.running.results import Outcome

from . import builds
from .timeline import FAILURES


class Point(NamedTuple):
    build: Implementation
    outcomes: Counter[str]
    # Both are of the cases that have frames on every build that has any, so that a new case does not look like growth.
    frame_bytes: int | None
    framed_cases: int

    @property
    def failing(self) -> int:
        return sum(self.outcomes[outcome] for outcome in FAILURES)

    @property
    def judged(self) -> int:
        return self.failing + self.outcomes[Outcome.OK]


def over_builds(toolchain: Implementation) -> list[Point]:
    """Oldest first. A build that still has cases to run gets no frame size, and has no say in which cases count."""
    kept = builds.of(toolchain)
    runs = Run.objects.filter(implementation__in=kept)
    outcomes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for build, outcome, count in runs.values_list("implementation", "outcome").annotate(count=Count("*")):
        outcomes[build][outcome] = count

    complete = [build.pk for build in kept if not outcomes[build.pk][Outcome.PENDING]]
    framed = Run.objects.filter(implementation__in=complete, frame_bytes__gt=0)
    measured = framed.values("implementation").distinct().count()
    shared = framed.values("case").annotate(builds=Count("*")).filter(builds=measured).values("case")
    sums = (
        framed.filter(case__in=shared).values_list("implementation").annotate(size=Sum("frame_bytes"), cases=Count("*"))
    )
    frames = {build: (size, cases) for build, size, cases in sums}
    return [Point(build, outcomes[build.pk], *frames.get(build.pk, (None, 0))) for build in kept]
