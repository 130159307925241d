"""The page of one run: what the implementation was given, what it said, and how to repeat it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from triage.cases import handover, overview, submission
from triage.cases.comparing.likeness import Likeness
from triage.cases.models import Run
from triage.web import live
from triage.web.evidence import Evidence, faults_by_run

PLACES_SHOWN = 100
MESSAGES_SHOWN = 20_000  # characters


@require_safe
def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("case", "implementation", "oracle"), pk=pk)
    obstacle = overview.obstacles([run]).get(run.pk)
    state = live.state_of([], run.done, run.outcome, run.verdict, obstacle)
    if live.is_fragment(request):
        # News changes the page's tabs and buttons too, so it is loaded anew.
        return live.if_unchanged(request, state) or HttpResponseClientRefresh()

    (row,) = overview.rows([run.case])
    others = [other for other in row.runs.values() if other.pk != run.pk]
    everyone = list(row.runs.values())
    same_output = next((group for group in Likeness([everyone], patience=0).groups(everyone) if run in group), [])
    context = {
        "case": run.case,
        "row": row,
        "run": run,
        "obstacle": obstacle,
        "state": state,
        "evidence": Evidence(run, faults_by_run([run])[run.pk], PLACES_SHOWN),
        "same_output": [other for other in same_output if other != run],
        "comparable": [other for other in others if other.output_id],
        "can_report": handover.can_report([run]),
        "printed": run.details.stderr[:MESSAGES_SHOWN],
        "printed_left_out": len(run.details.stderr[MESSAGES_SHOWN:]),
    }
    return render(request, "runs/run.html", context)


@require_POST
def open_captured(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk, captured__isnull=False)
    return redirect(submission.submit_captured(run).case)


urlpatterns = [
    path("runs/<int:pk>/", run_page, name="run"),
    path("runs/<int:pk>/captured/open/", open_captured, name="run-open-captured"),
]
