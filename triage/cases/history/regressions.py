"""Two toolchains, compared over all cases."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db import models
from django.db.models import F, FilteredRelation, Q

from triage.cases.models import Case, Implementation
from triage.running.results import Outcome

from .changes import Change, change, grown_frames
from .timeline import Observation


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
class Comparison:
    base: Implementation
    candidate: Implementation
    differences: list[Difference]  # the most serious first, then the newest case
    counts: Counter[Change]  # of all cases, the unchanged too

    def of(self, kind: Change) -> list[Difference]:
        return [difference for difference in self.differences if difference.change is kind]


def compare(base: Implementation, candidate: Implementation, *, unchanged: bool = False) -> Comparison:
    """Two queries. Cases that are unchanged are counted, and listed only if asked for."""
    pairs = Case.objects.annotate(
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
    rows = pairs.annotate(**frames).order_by("-id").values_list("id", "name", *_columns("old"), *_columns("new"))
    differences = []
    for case_id, name, *cells in rows:
        old, new = _observation(*cells[:4]), _observation(*cells[5:9])
        differences.append(Difference(change(old, new), case_id, name, old, new, cells[9] or cells[4] or ""))

    rank = {kind: position for position, kind in enumerate(Change)}
    differences.sort(key=lambda difference: rank[difference.change])
    counts = Counter(difference.change for difference in differences)
    counts[Change.UNCHANGED] += Case.objects.count() - len(differences)
    return Comparison(base, candidate, differences, counts)


def _observation(outcome: str | None, verdict: str, output_hash: str, frame_sizes: dict[str, int]) -> Observation:
    return Observation(outcome, verdict, output_hash, frame_sizes) if outcome else Observation(Outcome.PENDING)


def _columns(side: str) -> list[str]:
    return [f"{side}__outcome", f"{side}__verdict", f"{side}__output_hash", f"{side}_frames", f"{side}__message"]


def _unless(condition: Q, column: str) -> models.Case:
    return models.Case(models.When(condition, then=None), default=column, output_field=models.JSONField())
