"""Hands a case over to LLVM's maintainers."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from splitter.releases import OLDEST
from triage.cases import handover
from triage.cases.models import Case
from triage.web import downloads
from triage.web.api.shapes import ERRORS, TEXT, Error

router = Router(tags=["Cases"])

RESPONSES = {**ERRORS, frozenset({409, 503}): Error}


class Export(Schema):
    implementation: str = Field("", description="Default: the newest opt that fails.")
    signature: str = Field("", description="Text that picks a fault. Default: the first reduced one, or the first.")
    llvm: int | None = Field(None, ge=OLDEST, description="Whose spelling a test has. Default: the newest.")
    unreduced: bool = False


@router.get("/cases/{int:case_id}/lit-test", response=RESPONSES, openapi_extra=TEXT)
def get_lit_test(request: HttpRequest, case_id: int, wanted: Query[Export]) -> HttpResponseBase:
    """For one fault, from its smallest reduction."""
    return _attachment(handover.lit_test, case_id, wanted)


@router.get("/cases/{int:case_id}/report", response=RESPONSES, openapi_extra=TEXT)
def get_report(request: HttpRequest, case_id: int, wanted: Query[Export]) -> HttpResponseBase:
    """Markdown for LLVM's tracker, likewise."""
    return _attachment(handover.markdown_report, case_id, wanted)


def _attachment(make: downloads.Maker, case_id: int, wanted: Export) -> HttpResponseBase:
    case = get_object_or_404(Case, pk=case_id)
    return downloads.document_attachment(downloads.document(make, case, handover.Wanted(**wanted.model_dump())))
