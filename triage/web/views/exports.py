"""Hands a case over to LLVM's maintainers: as a lit test, and as a report for the tracker."""

from django import forms
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.http import require_safe

from splitter.releases import NEWEST_SPELLING, OLDEST
from triage.cases import handover
from triage.cases.models import Case
from triage.judging import wording
from triage.web import downloads

LONGEST_SHOWN = 100_000  # characters; a tracker takes less than this


class Options(forms.Form):
    implementation = forms.CharField(required=False)
    signature = forms.CharField(required=False)
    llvm = forms.IntegerField(required=False, min_value=OLDEST, max_value=999)
    unreduced = forms.BooleanField(required=False)


@require_safe
def export(request: HttpRequest, pk: int, title: str, make: downloads.Maker) -> HttpResponseBase:
    case = get_object_or_404(Case, pk=pk)
    options = Options(request.GET)
    options.is_valid()  # a field that is not has its default
    wanted = handover.Wanted(**options.cleaned_data)
    document = downloads.document(make, case, wanted)
    if "download" in request.GET:
        return downloads.document_attachment(document)
    context = {
        "case": case,
        "title": title,
        "document": document,
        "is_long": len(document.text) > LONGEST_SHOWN,
        "beginning": document.text[:LONGEST_SHOWN],
        "wanted": wanted,
        "faults": [(key, wording.title(key)) for key in document.choice.signatures],
        "is_reduced": document.choice.run.case_id != case.pk,
        "versions": range(max(NEWEST_SPELLING, document.spelling), OLDEST - 1, -1),
    }
    return render(request, "exports/page.html", context)


urlpatterns = [
    path("cases/<int:pk>/lit-test/", export, {"title": "Lit test", "make": handover.lit_test}, name="case-lit-test"),
    path("cases/<int:pk>/report/", export, {"title": "Report", "make": handover.markdown_report}, name="case-report"),
]
