"""The costs that runs have stored: how two toolchains differ in them, and which frames are the largest.

A coroutine counts once, however many files instantiate it. Records are read a few at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from django.db.models import QuerySet

from triage.cases.models import Blob, Case, Implementation, Run
from triage.cases.storage.chunks import chunks
from triage.costs import records
from triage.costs.changes import CostChange, changes
from triage.running.results import Outcome

AT_A_TIME = 50


class Found(NamedTuple):
    change: CostChange  # the largest, if files differ in it
    case_id: int
    files: int


@dataclass
class CostComparison:
    found: list[Found] = field(default_factory=list)  # in the order of CostChange.rank
    coroutines: int = 0
    measured: set[int] = field(default_factory=set)  # the cases that have costs on both
    unmeasured: int = 0  # C++ cases that are ok on both, and lack them on either

    @property
    def changes(self) -> list[CostChange]:
        return [each.change for each in self.found]


def compare(base: Implementation, candidate: Implementation, cases: QuerySet[Case]) -> CostComparison:
    comparison = CostComparison()
    if not (base.traits.is_toolchain and candidate.traits.is_toolchain):
        return comparison
    valid = Run.objects.filter(case__in=cases.exclude(source_path=""), outcome=Outcome.OK)
    old, new = (dict(valid.filter(implementation=side).values_list("case", "costs")) for side in (base, candidate))
    both = sorted(old.keys() & new.keys())
    measured = [case_id for case_id in both if old[case_id] and new[case_id]]
    comparison.measured, comparison.unmeasured = set(measured), len(both) - len(measured)

    keys: set[str] = set()
    largest: dict[object, Found] = {}
    texts = zip(*(_texts([side[case_id] for case_id in measured]) for side in (old, new)), strict=True)
    for case_id, (before, after) in zip(measured, texts, strict=True):
        costs = records.decode(after)
        keys.update(cost.key for cost in costs)
        for change in changes(records.decode(before), costs) if before != after else ():
            same = change.kind, change.key, change.caller, change.caller and change.place
            earlier = largest.get(same, Found(change, case_id, 0))
            kept = Found(change, case_id, 0) if change.size > earlier.change.size else earlier
            largest[same] = kept._replace(files=earlier.files + 1)
    comparison.found = sorted(largest.values(), key=lambda each: each.change.rank)
    comparison.coroutines = len(keys)
    return comparison


class _Sized(msgspec.Struct):
    """What it takes of a record to rank it."""

    key: str
    frame_size: int


class Ranked(NamedTuple):
    size: int
    key: str
    run_id: int  # the one in which its frame is the largest
    files: int


def largest_first(runs: QuerySet[Run]) -> list[Ranked]:
    rows = list(runs.exclude(costs=None).order_by("id").values_list("id", "costs"))
    ranked: dict[str, Ranked] = {}
    for (run_id, _), text in zip(rows, _texts([digest for _, digest in rows]), strict=True):
        for cost in msgspec.json.decode(text, type=list[_Sized]):
            here = Ranked(cost.frame_size, cost.key, run_id, 0)
            earlier = ranked.get(cost.key, here)
            ranked[cost.key] = (here if here.size > earlier.size else earlier)._replace(files=earlier.files + 1)
    return sorted(ranked.values(), key=lambda each: (-each.size, each.run_id))


def records_of(ranked: Sequence[Ranked]) -> list[tuple[Ranked, Run, records.Cost]]:
    """For one page of them."""
    runs = Run.objects.select_related("case", "costs").in_bulk([each.run_id for each in ranked])
    costs = {pk: records.decode(run.costs.text) for pk, run in runs.items() if run.costs}
    return [
        (each, runs[each.run_id], cost)
        for each in ranked
        for cost in costs.get(each.run_id, ())
        if cost.key == each.key
    ]


def _texts(digests: Sequence[str]) -> Iterator[str]:
    """One that has been deleted meanwhile has no coroutines."""
    for some in chunks(digests, AT_A_TIME):
        blobs = Blob.objects.in_bulk(some)
        yield from (blobs[digest].text if digest in blobs else "[]" for digest in some)
