"""Reductions: start, follow and cancel."""

from http import HTTPStatus
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from triage.cases import reductions
from triage.cases.models import Case, Reduction
from triage.web import downloads
from triage.web.api.runs import run_of
from triage.web.api.shapes import ERRORS, TEXT, Error, Page, Paging
from triage.web.errors import Refusal

router = Router(tags=["Reductions"])


class Wanted(Schema):
    implementation: str = Field(examples=["opt-22"])
    signature: str = Field("", description="Text that the fault's signature has. Default: the first fault.")
    language: Literal["", "cpp", "ir"] = Field(
        "", description="What to shrink. Default: the IR, if that keeps the fault."
    )


class ReductionSummary(Schema):
    id: int
    url: str = Field(alias="get_absolute_url")
    case: int = Field(alias="case_id")
    implementation: str = Field(alias="implementation.name")
    signature: str
    is_of_source: bool = Field(description="Whether it shrinks the C++, and not the IR.")
    status: Literal["waiting", "running", "finished", "cancelled", "failed"]
    done: bool
    message: str = Field(description="Why it failed.")
    step: str
    trials: int = Field(description="Candidates tried.")
    seconds: float
    original_lines: int
    lines: int = Field(description="Of the best so far.")
    result: int | None = Field(alias="result_id", description="The reduced case.")


@router.post("/cases/{int:case_id}/reductions", response={200: ReductionSummary, **ERRORS, 409: Error})
def start_reduction(request: HttpRequest, case_id: int, wanted: Wanted) -> Reduction:
    """Asking twice gives one reduction, and continues one that was cancelled. A run that has not failed answers 409."""
    run = run_of(case_id, wanted.implementation)
    try:
        return reductions.start_for_run(run, wanted.signature, wanted.language)
    except ValidationError as refusal:
        raise Refusal(HTTPStatus.CONFLICT, "nothing-to-reduce", refusal.messages[0]) from None


@router.get("/cases/{int:case_id}/reductions", response={200: Page[ReductionSummary], **ERRORS})
def list_reductions(request: HttpRequest, case_id: int, paging: Query[Paging]) -> dict[str, Any]:
    case = get_object_or_404(Case, pk=case_id)
    return paging.cut(case.reductions.select_related("implementation"))


@router.get("/reductions/{int:reduction_id}", response={200: ReductionSummary, **ERRORS})
def get_reduction(request: HttpRequest, reduction_id: int) -> Reduction:
    """Ask until `done` is true."""
    return get_object_or_404(Reduction, pk=reduction_id)


@router.get("/reductions/{int:reduction_id}/best", response=ERRORS, openapi_extra=TEXT)
def get_best(request: HttpRequest, reduction_id: int) -> HttpResponseBase:
    """The smallest module or source so far that shows the fault."""
    return downloads.of_reduction(get_object_or_404(Reduction.objects.select_related("case", "best"), pk=reduction_id))


@router.post("/reductions/{int:reduction_id}/cancel", response={200: ReductionSummary, **ERRORS})
def cancel_reduction(request: HttpRequest, reduction_id: int) -> Reduction:
    """The best so far becomes the reduced case."""
    reduction = get_object_or_404(Reduction, pk=reduction_id)
    reductions.cancel(reduction)
    return reduction
