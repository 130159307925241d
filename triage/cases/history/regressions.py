"""Two toolchains or builds, compared over all cases."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Exists, F, FilteredRelation, OuterRef, Q

from triage.cases.comparing import likeness
from triage.cases.history import code
from triage.cases.models import Case, Implementation, Project, ProjectFile, Run, Sighting
from triage.cases.storage.chunks import chunks
from triage.running.results import LEFT_UNSPLIT, Outcome

from . import costs
from .changes import Change, change, grown_frames
from .costs import CostComparison
from .timeline import OBSERVED, Observation

_UNDECIDED = "The two programs behave differently. Say which is right on the case's page, or with `run --expect`."


class Difference(NamedTuple):
    change: Change
    case_id: int
    case_name: str
    base: Observation
    candidate: Observation
    message: str  # of the side that fails or cannot tell, the candidate first

    @property
    def grown_frames(self) -> dict[str, tuple[int, int]]:
        return grown_frames(self.base, self.candidate)


@dataclass(frozen=True)
class ToolchainComparison:
    base: Implementation
    candidate: Implementation
    differences: list[Difference]  # the most serious first, then the newest case
    counts: Counter[Change]  # of all cases, the unchanged too
    costs: CostComparison
    project: Project | None  # the one whose cases were compared, if not all were
    uncompared: int = 0  # the cases that are pending only because there was no time to compare their outputs

    @property
    def listed(self) -> list[Difference]:
        """Where the costs of a case are known, they say better than its row how its output has changed."""
        vague = (Change.FRAME_GREW, Change.OUTPUT_CHANGED, Change.STILL_OK)
        return [each for each in self.differences if not (each.change in vague and each.case_id in self.costs.measured)]

    def caveats(self) -> list[str]:
        """What a reader should know of the results that were compared."""
        compared = Run.objects.filter(case__in=cases_of(self.project)) if self.project else Run.objects.all()
        unusable = self.project.files.exclude(error="").count() if self.project else 0
        judged = compared.exclude(finished_at=None).exclude(judged_by__in=code.current())
        counts = {side: judged.filter(implementation=side).count() for side in (self.base, self.candidate)}
        borrowed = {side: compared.filter(implementation=side, is_borrowed=True).count() for side in counts}
        generated = compared.filter(implementation=self.base, generated_code=True).values("case")
        valid = compared.filter(implementation=self.candidate, outcome=Outcome.OK)
        unbuilt = valid.filter(case__in=generated, generated_code=False).count()
        return [
            *[f"Cases for which only {self.base} generated code, so that no back ends are compared: {unbuilt}."]
            * bool(unbuilt),
            *(f"Results of {side} that an older corotriage judged: {n}." for side, n in counts.items() if n),
            *(
                f"{side} has no clang. C++ cases that it ran on the IR of another: {n}."
                for side, n in borrowed.items()
                if n
            ),
            *[f"C++ cases whose costs are not known on both: {self.costs.unmeasured}."] * bool(self.costs.unmeasured),
            *[f"Files of the project that could not be read, and are left out: {unusable}."] * bool(unusable),
        ]

    def of(self, kind: Change) -> list[Difference]:
        return [difference for difference in self.differences if difference.change is kind]


def cases_of(project: Project | None) -> models.QuerySet[Case]:
    return project.cases if project else Case.objects.all()


def compare(
    base: Implementation,
    candidate: Implementation,
    project: Project | None = None,
    *,
    unchanged: bool = False,
    patience: float = math.inf,
) -> ToolchainComparison:
    """Cases that are unchanged are counted, and listed only if asked for.

    Outputs whose texts differ are compared, for `patience` seconds. Those that are left count as pending.
    """
    cases = cases_of(project)
    pairs = cases.annotate(
        old=FilteredRelation("runs", condition=Q(runs__implementation=base)),
        new=FilteredRelation("runs", condition=Q(runs__implementation=candidate)),
    )
    if not unchanged:
        # Most cases, in most comparisons: leave them in the database.
        same = Q(old__outcome=Outcome.OK, new__outcome=Outcome.OK, old__output_hash=F("new__output_hash"))
        settled = ~Q(old__verdict="pending") & ~Q(new__verdict="pending")
        pairs = pairs.alias(same=Q(same & settled)).filter(Q(same=False) | Q(same=None))

    # Reading JSON is the dearest part of a row, and frames that are alike say nothing.
    alike = Q(old__frame_sizes=F("new__frame_sizes"))
    frames = {f"{side}_frames": _unless(alike, f"{side}__frame_sizes") for side in ("old", "new")}
    pairs = pairs.annotate(**frames, old_unsplit=_is_unsplit("old"), new_unsplit=_is_unsplit("new"))
    rows = pairs.order_by("-id").values_list("id", "name", *_columns("old"), *_columns("new"))
    differences = []
    for case_id, name, *cells in rows:
        old, old_message = _read(base, *cells[: len(cells) // 2])
        new, new_message = _read(candidate, *cells[len(cells) // 2 :])
        message = new_message if new.outcome != Outcome.OK else "; ".join(filter(None, [old_message, new_message]))
        kind = change(old, new)
        if kind is Change.BEHAVIOUR_CHANGED:
            message = _UNDECIDED
        differences.append(Difference(kind, case_id, name, old, new, message or old_message))

    of_costs = costs.compare(base, candidate, cases)
    not_run = sum(each.change is Change.PENDING for each in differences)
    if of_costs.measured:
        differences = _without_projects_outputs(differences, of_costs.measured)
    differences = _with_outputs_compared(differences, base, candidate, patience)
    differences = [each for each in differences if unchanged or each.change is not Change.UNCHANGED]
    rank = {kind: position for position, kind in enumerate(Change)}
    differences.sort(key=lambda difference: rank[difference.change])
    counts = Counter(difference.change for difference in differences)
    counts[Change.UNCHANGED] += cases.count() - len(differences)
    return ToolchainComparison(
        base, candidate, differences, counts, of_costs, project, counts[Change.PENDING] - not_run
    )


def _without_projects_outputs(differences: list[Difference], measured: set[int]) -> list[Difference]:
    """Comparing every output of a code base would take as long as building it, and tell only that code has changed."""
    spared = measured.intersection(ProjectFile.objects.values_list("case", flat=True))
    return [
        each._replace(change=Change.STILL_OK)
        if each.change is Change.OUTPUT_CHANGED and each.case_id in spared
        else each
        for each in differences
    ]


def _with_outputs_compared(
    differences: list[Difference], base: Implementation, candidate: Implementation, patience: float
) -> list[Difference]:
    pairs: dict[int, tuple[Run, Run]] = {}
    for case_ids in chunks([each.case_id for each in differences if each.change is Change.OUTPUT_CHANGED]):
        found = Run.objects.filter(case_id__in=case_ids).exclude(output=None).select_related("implementation")
        found = found.only("case_id", "output_id", "output_hash", "implementation")
        old, new = [{run.case_id: run for run in found.filter(implementation=side)} for side in (base, candidate)]
        pairs |= {case_id: (old[case_id], new[case_id]) for case_id in case_ids if case_id in old and case_id in new}
    answers = dict(zip(pairs, likeness.are_same(list(pairs.values()), patience), strict=True))
    changes = {True: Change.UNCHANGED, False: Change.OUTPUT_CHANGED, None: Change.PENDING}
    return [
        each._replace(change=changes[answers[each.case_id]]) if each.case_id in answers else each
        for each in differences
    ]


_READ = (*OBSERVED, "is_borrowed", "message", "reason", "judged_by", "input", "compiled_by", "emitted")


def _columns(side: str) -> list[str]:
    return [*(f"{side}__{name}" for name in _READ), f"{side}_frames", f"{side}_unsplit"]


def _read(side: Implementation, *cells: Any) -> tuple[Observation, str]:
    """One side's `_columns`, and what it has to say."""
    run = dict(zip((*_READ, "frame_sizes", "is_unsplit"), cells, strict=True))
    if run["outcome"] is None:
        return Observation(Outcome.PENDING, is_lost=not side.active), "" if side.active else f"{side} never ran it"
    seen = Observation(
        **{name: run[name] for name in (*OBSERVED, "is_borrowed", "frame_sizes", "is_unsplit")},
        major=side.major,
        is_outdated=run["outcome"] != Outcome.PENDING and run["judged_by"] not in code.current(),
        was_given=bool(run["input"] or (run["compiled_by"] and not run["is_borrowed"])),
        emitted=run["emitted"] or "",
    )
    return seen, run["message"] or (run["reason"] and f"the oracle cannot tell on {side}: {run['reason']}")


def _is_unsplit(side: str) -> Exists:
    return Exists(Sighting.objects.filter(run=OuterRef(f"{side}__id"), fault__signature__kind=LEFT_UNSPLIT.kind))


def _unless(condition: Q, column: str) -> models.Case:
    return models.Case(models.When(condition, then=None), default=column, output_field=models.JSONField())
