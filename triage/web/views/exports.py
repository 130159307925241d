"""Hands a case over to LLVM's maintainers: as a lit test, and as a report for the tracker."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_safe

from triage.cases import handover
from triage.cases.models import Case
from triage.web import downloads
from triage.web.errors import Refusal

LONGEST_SHOWN = 100_000  # characters; a tracker takes less than this


@require_safe
def export(
    request: HttpRequest, pk: int, title: str, make: Callable[[Case, str], handover.Document]
) -> HttpResponseBase:
    case = get_object_or_404(Case, pk=pk)
    try:
        document = downloads.document(make, case, request.GET.get("implementation", ""))
    except Refusal as refusal:
        return refusal.page(request)
    if "download" in request.GET:
        return downloads.document_attachment(document)
    context = {"case": case, "title": title, "document": document, "is_long": len(document.text) > LONGEST_SHOWN}
    return render(request, "exports/page.html", {**context, "beginning": document.text[:LONGEST_SHOWN]})


urlpatterns = [
    path("cases/<int:pk>/lit-test/", export, {"title": "Lit test", "make": handover.lit_test}, name="case-lit-test"),
    path("cases/<int:pk>/report/", export, {"title": "Report", "make": handover.markdown_report}, name="case-report"),
]
