"""Hands a case over to LLVM's maintainers."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Router

from triage.cases import handover
from triage.cases.models import Case
from triage.web import downloads
from triage.web.api.shapes import ERRORS, TEXT, Error

router = Router(tags=["Cases"])

RESPONSES = {**ERRORS, frozenset({409, 503}): Error}


@router.get("/cases/{int:case_id}/lit-test", response=RESPONSES, openapi_extra=TEXT)
def get_lit_test(request: HttpRequest, case_id: int, implementation: str = "") -> HttpResponseBase:
    """For the fault that `implementation` shows; by default, the newest opt that fails."""
    case = get_object_or_404(Case, pk=case_id)
    return downloads.document_attachment(downloads.document(handover.lit_test, case, implementation))


@router.get("/cases/{int:case_id}/report", response=RESPONSES, openapi_extra=TEXT)
def get_report(request: HttpRequest, case_id: int, implementation: str = "") -> HttpResponseBase:
    """Markdown for LLVM's tracker, on the fault that `implementation` shows; by default, the newest opt that fails."""
    case = get_object_or_404(Case, pk=case_id)
    return downloads.document_attachment(downloads.document(handover.markdown_report, case, implementation))
