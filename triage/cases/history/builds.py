"""What a toolchain's name stood for on earlier days.

The name's own row is always its newest build. After a rebuild its results move to a row such as `trunk@7`, which is
an implementation like any other, except that nothing runs on it. So any two builds compare as two toolchains do.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from triage.cases import runs
from triage.cases.models import Case, Execution, Implementation, Run
from triage.cases.storage import deletion
from triage.cases.work import queue
from triage.running.results import Stage
from triage.sandbox.errors import ToolchainError

from .timeline import evidence

# Below a build folder or a prefix. `opt --version` does not give the revision.
REVISION_HEADER = "include/llvm/Support/VCSRevision.h"
REVISION = re.compile(r'#define LLVM_REVISION R?"\(?(\w+)')
SHORTEST_REVISION = 7


def revision_of(path: str) -> str:
    """Of the program or library at `path`; empty if its build has not recorded one."""
    try:
        header = (Path(path).parent.parent / REVISION_HEADER).read_text(errors="replace") if path else ""
    except OSError:
        return ""
    found = REVISION.search(header)
    return found[1] if found else ""


def of(toolchain: Implementation) -> list[Implementation]:
    """Every kept build of its name, oldest first."""
    newest = toolchain.newest_id or toolchain.pk
    return list(Implementation.builds.filter(Q(pk=newest) | Q(newest=newest)).order_by("number"))


def earlier() -> list[Implementation]:
    """Of all names, the latest first."""
    return list(Implementation.builds.exclude(newest=None).order_by("newest", "-number"))


def find(toolchain: Implementation, which: str) -> Implementation:
    """By what follows the @: `previous`, a number, a day or the start of a revision. Raises ToolchainError."""
    kept = of(toolchain)
    for build in reversed(kept):
        is_previous = which == "previous" and not build.is_newest
        is_of_day = build.first_seen is not None and which == build.first_seen.date().isoformat()
        has_revision = len(which) >= SHORTEST_REVISION and build.revision.startswith(which)
        if which == str(build.number) or is_previous or is_of_day or has_revision:
            return build
    labels = ", ".join(build.label for build in kept)
    raise ToolchainError(f"There is no build {toolchain.name}@{which}. The builds that are kept: {labels}.")


def supersede(toolchain: Implementation) -> None:
    """Sets its results aside, if it has any, and makes the row that of a new build. The caller saves it."""
    judged = toolchain.runs.exclude(finished_at=None)
    if judged.exists():
        failing = runs.lock_cases(Case.objects.filter(pk__in=judged.values("case"), failing=True))
        old = copy(toolchain)
        old.pk, old.name, old.newest, old.active = None, toolchain.label, toolchain, False
        old.save(force_insert=True)
        queue.cancel(judged)
        queue.cancel(Execution.objects.filter(run__in=judged))
        judged.update(implementation=old)
        runs.summarize(list(failing))
        toolchain.number += 1
    toolchain.first_seen, toolchain.pinned, toolchain.revision = timezone.now(), False, ""
    _drop_old(toolchain)


def _drop_old(toolchain: Implementation) -> None:
    for build in toolchain.earlier_builds.filter(pinned=False, number__lte=toolchain.number - settings.KEPT_BUILDS):
        deletion.delete_runs(build.runs.all())
        build.delete()


@dataclass(frozen=True)
class Turn:
    """A case broke, or was mended, between two builds of one name. No build between them tells."""

    before: Run
    after: Run

    @property
    def sides(self) -> tuple[Run, Run]:
        return self.before, self.after

    @property
    def broke(self) -> bool:
        return self.after.is_failure

    @property
    def sentence(self) -> str:
        builds = f"{self.before.implementation.label} and {self.after.implementation.label}"
        caveat = ", as far as an older corotriage could tell" * (self.before.is_outdated or self.after.is_outdated)
        return f"{'broke' if self.broke else 'was mended'} between {builds}{caveat}"

    @property
    def bisect_command(self) -> str:
        """For a checkout of LLVM that builds in `build`. Empty unless both revisions are known, and differ."""
        old, new = self.before.implementation.revision, self.after.implementation.revision
        if not old or not new or old == new:
            return ""
        step = f"corotriage bisect-step {self.after.case_id} --opt build/bin/opt{'' if self.broke else ' --find-fix'}"
        needs_llc = Stage.BACK_END in (self.before.stage, self.after.stage)
        targets = "opt clang" if self.after.has_own_front_end else "opt" + " llc" * needs_llc
        return f"git bisect start {new} {old} && git bisect run sh -c 'ninja -C build {targets} || exit 125; {step}'"


def turns(case_ids: list[int]) -> defaultdict[int, list[Turn]]:
    """By case id, for each name in turn, oldest first. One query."""
    rebuilt = Implementation.builds.filter(number__gt=1) | Implementation.builds.exclude(newest=None)
    stored = Run.objects.filter(case__in=case_ids, implementation__in=rebuilt).select_related("implementation")
    histories = defaultdict(list)
    for run in stored.order_by("implementation__number"):
        histories[run.case_id, run.implementation.newest_id or run.implementation_id].append(run)
    found: defaultdict[int, list[Turn]] = defaultdict(list)
    for (case_id, _), history in sorted(histories.items()):
        found[case_id] += _turns_in(history)
    return found


def _turns_in(history: list[Run]) -> Iterator[Turn]:
    history = [run for run in history if run.is_borrowed == history[-1].is_borrowed]  # getting a clang is no turn
    latest = history[-1].observation
    seen = [run.observation.in_the_light_of(latest) for run in history]
    telling = [pair for pair in evidence(list(enumerate(seen))) if pair[1] == history[pair[0]].is_failure]
    for (before, was_broken), (after, is_broken) in pairwise(telling):
        if was_broken != is_broken:
            yield Turn(history[before], history[after])
