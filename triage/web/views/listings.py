"""The texts of a case and of its runs: highlighted, searchable, with a link to every line, and as downloads."""

from collections.abc import Sequence
from dataclasses import dataclass

from django import forms
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from triage.cases.models import Blob, Case, Header, Inspection, Review, Run
from triage.web import downloads, listing
from triage.web.listing import Remark


@dataclass(frozen=True)
class Text:
    title: str
    blob: Blob | None
    file_name: str
    language: str = "llvm"
    remarks: Sequence[Remark] = ()


class Position(forms.Form):
    line = forms.IntegerField(required=False, min_value=1)
    find = forms.CharField(required=False, strip=False)
    # A window that is being scrolled asks for the lines above or below it.
    start = forms.IntegerField(required=False, min_value=1, max_value=2**31)
    stop = forms.IntegerField(required=False, min_value=1, max_value=2**31)


@require_safe
def case_input(request: HttpRequest, pk: int) -> HttpResponseBase:
    case = get_object_or_404(Case, pk=pk)
    inspection = Inspection.objects.filter(case=case).first() or Inspection()
    remarks = [
        Remark(each.line, f"{each.severity}: {each.message}", "bad" if each.severity == "error" else "warn")
        for each in inspection.broken_rules
    ]
    return _show(request, case, None, Text("Input", case.input, downloads.file_name(case, ".ll"), remarks=remarks))


@require_safe
def case_source(request: HttpRequest, pk: int) -> HttpResponseBase:
    case = get_object_or_404(Case, pk=pk)
    name = downloads.file_name(case, ".ii" if case.is_preprocessed else ".cpp")
    remarks = [] if case.is_preprocessed else _on_own_fault(case, case.source_path)
    return _show(request, case, None, Text("C++ source", case.source, name, "cpp", remarks))


@require_safe
def case_header(request: HttpRequest, pk: int, header_id: int) -> HttpResponseBase:
    header = get_object_or_404(Header, pk=header_id, case=pk)
    name, remarks = header.path.rpartition("/")[2], _on_own_fault(header.case, header.path)
    return _show(request, header.case, None, Text(header.path, header.blob, name, "cpp", remarks))


def _on_own_fault(case: Case, file: str) -> list[Remark]:
    review = Review.objects.filter(case=case).first()
    fault = review.conclusion.input_fault if review else None
    return [
        Remark(each.at.line, f"note: {each.note}", "warn") if position else Remark(each.at.line, f"error: {each.note}")
        for position, each in enumerate(fault.remarks if fault else ())
        if each.at.file == file
    ]


@require_safe
def run_input(request: HttpRequest, pk: int) -> HttpResponseBase:
    run = _run(pk)
    # The run's command reads this name.
    return _show(request, run.case, run, Text(f"Input as {run.implementation} got it", run.input, "input.ll"))


@require_safe
def run_output(request: HttpRequest, pk: int) -> HttpResponseBase:
    run = _run(pk)
    remarks = [Remark(failure.line, f"verifier: {failure.message}") for failure in run.details.failures]
    text = Text(f"Output of {run.implementation}", run.output, _name(run, ".ll"), remarks=remarks)
    return _show(request, run.case, run, text)


@require_safe
def run_captured(request: HttpRequest, pk: int) -> HttpResponseBase:
    run = _run(pk)
    text = Text(f"What coro-split got in {run.implementation}", run.captured, _name(run, ".before-split.ll"))
    return _show(request, run.case, run, text)


@require_safe
def run_judged(request: HttpRequest, pk: int, side: str) -> HttpResponseBase:
    """One of the two modules that the oracle's answer is about."""
    run = _run(pk)
    blob = getattr(run.oracle.pair, side) if run.oracle else None
    text = Text(f"What the oracle ran as “{side}” for {run.implementation}", blob, _name(run, f".{side}.ll"))
    return _show(request, run.case, run, text)


def _run(pk: int) -> Run:
    return get_object_or_404(Run.objects.select_related("case", "implementation"), pk=pk)


def _name(run: Run, ending: str) -> str:
    return downloads.file_name(run.case, f".{run.implementation.name}{ending}")


def _show(request: HttpRequest, case: Case, run: Run | None, text: Text) -> HttpResponseBase:
    if text.blob is None:
        raise Http404
    if "download" in request.GET:
        return downloads.blob_attachment(text.blob, text.file_name)

    position = Position(request.GET)
    position.is_valid()  # a field that is not is left out, and the listing opens at its top
    line, sought, start, stop = (position.cleaned_data.get(name) for name in ("line", "find", "start", "stop"))
    if start and stop:
        numbers = range(start, stop)[: listing.WINDOW]
        window = listing.window(text.blob, numbers, text.language, text.remarks)
        return render(request, "listing/lines.html", {"window": window, "towards": request.GET.get("towards")})

    line = min(line or 0, text.blob.lines)
    missing = False
    if sought and "next" in request.GET:
        if found := listing.find(text.blob, sought, after=line):
            return redirect(f"{request.path}?{urlencode({'find': sought, 'line': found})}#L{found}")
        missing = True

    context = {
        "case": case,
        "run": run,
        "text": text,
        "headers": case.headers.all() if text.language == "cpp" else (),
        "chosen": line,
        "sought": sought,
        "missing": missing,
        "remarked": sorted({remark.line for remark in text.remarks if remark.line})[:12],
        "window": listing.window(text.blob, listing.around(line), text.language, text.remarks),
    }
    return render(request, "listing/page.html", context)


urlpatterns = [
    path("cases/<int:pk>/input/", case_input, name="case-input"),
    path("cases/<int:pk>/source/", case_source, name="case-source"),
    path("cases/<int:pk>/source/<int:header_id>/", case_header, name="case-header"),
    path("runs/<int:pk>/input/", run_input, name="run-input"),
    path("runs/<int:pk>/output/", run_output, name="run-output"),
    path("runs/<int:pk>/captured/", run_captured, name="run-captured"),
    path("runs/<int:pk>/before/", run_judged, {"side": "before"}, name="run-before"),
    path("runs/<int:pk>/after/", run_judged, {"side": "after"}, name="run-after"),
]
