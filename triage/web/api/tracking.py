"""Implementations, and regressions between them."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from triage.cases import projects
from triage.cases.history import costs, gate, progress, regressions, toolchains
from triage.cases.history.changes import Change
from triage.costs.budgets import GROWTH, Budgets
from triage.costs.changes import ChangeKind
from triage.running.results import Outcome
from triage.web.api.shapes import ERRORS, Page, Paging

router = Router(tags=["Tracking"])

PATIENCE = 10.0  # seconds for comparing outputs in one request


class ImplementationSummary(Schema):
    name: str = Field(alias="implementation.name")
    version: str = Field(alias="implementation.version")
    active: bool = Field(alias="implementation.active", description="A removed one keeps its results.")
    outcomes: dict[Outcome, int] = Field(description="How many cases have each.")


class Build(Schema):
    name: str = Field(alias="implementation.label", examples=["trunk@7"])
    first_seen: datetime | None = Field(alias="implementation.first_seen")
    version: str = Field(alias="implementation.version")
    revision: str = Field(alias="implementation.revision")
    pinned: bool = Field(alias="implementation.pinned")
    outcomes: dict[Outcome, int]
    frame_bytes: int | None = Field(description="Summed over the cases that have frames on every build.")


class Pair(Paging):
    base: str = Field(description="A name, or a build such as trunk@previous or trunk@7.")
    candidate: str
    change: Change | None = None
    project: str = Field("", description="Only the cases of the project of this name.")
    max_frame_growth: str = Field("", pattern=f"^(?:{GROWTH.pattern})?$", description="Bytes, or a share such as 10%.")
    max_lost_elisions: int | None = Field(None, ge=0)


class Difference(Schema):
    change: Change
    case: int = Field(alias="case_id")
    name: str = Field(alias="case_name")
    base: Outcome = Field(alias="base.outcome")
    candidate: Outcome = Field(alias="candidate.outcome")
    message: str


class CostChange(Schema):
    change: ChangeKind
    coroutine: str
    file: str
    line: int
    before: int = Field(description="Bytes, tail calls, elided calls or described variables.")
    after: int
    cause: str
    case: int = Field(description="The one in which the change is the largest.")
    files: int = Field(description="How many cases show it.")
    fails: bool = Field(description="Whether it fails the gate.")


class Gate(Schema):
    status: gate.Status
    objections: list[str] = Field(description="To its costs.")
    doubt: str = Field(description="Why a regression cannot be ruled out, or empty.")
    markdown: str = Field(description="A summary for a pull request's comment.")


class Differences(Page[Difference]):
    counts: dict[Change, int] = Field(description="Of all cases. `newly-broken` is a regression; `cannot-tell` may be.")
    costs: Page[CostChange] = Field(description="What is worse first, and of that the largest. Paged like the cases.")
    gate: Gate
    uncompared: int = Field(description="Cases that are pending until their outputs are compared: ask again.")


@router.get("/implementations", response={200: Page[ImplementationSummary], **ERRORS})
def list_implementations(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return paging.cut(progress.of_columns())


@router.get("/implementations/{name}/builds", response={200: Page[Build], **ERRORS})
def list_builds(request: HttpRequest, name: str, paging: Query[Paging]) -> dict[str, Any]:
    """The newest comes first."""
    return paging.cut(progress.over_builds(toolchains.named(name))[::-1])


@router.get("/regressions", response={200: Differences, **ERRORS})
def compare_toolchains(request: HttpRequest, pair: Query[Pair]) -> dict[str, Any]:
    """The cases that fare differently on two toolchains, the most serious first; then the costs that differ."""
    base, candidate = toolchains.named(pair.base), toolchains.named(pair.candidate)
    project = projects.named(pair.project) if pair.project else None
    comparison = regressions.compare(
        base, candidate, project, unchanged=pair.change is Change.UNCHANGED, patience=PATIENCE
    )
    differences = comparison.of(pair.change) if pair.change else comparison.differences
    verdict = gate.gate(comparison, Budgets(pair.max_frame_growth, pair.max_lost_elisions))
    return {
        **pair.cut(differences),
        "counts": {kind: comparison.counts[kind] for kind in Change},
        "costs": pair.cut(comparison.costs.found, lambda page: [_cost_change(each, verdict) for each in page]),
        "uncompared": comparison.uncompared,
        "gate": {**vars(verdict), "markdown": gate.as_markdown(comparison, verdict)},
    }


def _cost_change(found: costs.Found, verdict: gate.Gate) -> dict[str, Any]:
    change = found.change
    return {
        **{name: getattr(change, name) for name in ("before", "after", "cause")},
        "change": change.kind,
        "coroutine": change.name,
        "file": change.place.path,
        "line": change.place.line,
        "case": found.case_id,
        "files": found.files,
        "fails": change in verdict.offending,
    }
