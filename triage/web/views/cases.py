"""The page of one case, which fills in as its runs finish."""

import hashlib
from http import HTTPStatus

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from triage.cases import deletion, overview, runs
from triage.cases.models import Case, Inspection, OracleCheck
from triage.toolchains.implementations import Kind
from triage.web import verdict
from triage.web.errors import is_fragment
from triage.web.evidence import Evidence, faults_by_run

PLACES_SHOWN = 4
FINDINGS_SHOWN = 100


@require_safe
def case_page(request: HttpRequest, pk: int) -> HttpResponse:
    """A page that is not done asks again with the state that it shows, and gets an answer only if that is stale."""
    case = get_object_or_404(Case, pk=pk)
    (row,) = overview.rows([case])
    case.refresh_from_db(fields=["timeline"])  # after the runs, so that it is never the older of the two
    case_runs = list(row.runs.values())
    obstacles = overview.obstacles(case_runs)
    inspection = Inspection.objects.filter(case=case).first()

    progress = [(run.pk, run.outcome, run.verdict) for run in case_runs]
    state = hashlib.sha256(repr((progress, obstacles, row.done, inspection and inspection.done)).encode()).hexdigest()
    is_poll = is_fragment(request)
    if is_poll and request.GET.get("shown") == state:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)

    faults = faults_by_run(case_runs)
    fault_ids = {run_id: frozenset(fault.pk for fault in found) for run_id, found in faults.items()}
    groups = verdict.groups(case_runs, fault_ids, obstacles)
    failing = [group for group in groups if group.speaker.is_failure]
    checks = OracleCheck.objects.filter(pk__in=[group.speaker.oracle_id for group in groups])
    oracle_says = dict(checks.values_list("pk", "message"))
    findings = sorted(inspection.findings if inspection else [], key=lambda finding: finding["severity"] != "error")

    context = {
        "case": case,
        "row": row,
        "state": state,
        "verdict": verdict.verdict(case_runs, row.done),
        "finished": sum(run.done for run in case_runs),
        "obstacles": sorted(set(obstacles.values())),
        "groups": [(group, oracle_says.get(group.speaker.oracle_id or 0, "")) for group in groups],
        "failures": [(group, Evidence(group.speaker, faults[group.speaker.pk], PLACES_SHOWN)) for group in failing],
        "inspection": inspection,
        "findings": findings[:FINDINGS_SHOWN],
        "findings_left_out": len(findings[FINDINGS_SHOWN:]),
        "broken_rules": sum(finding["severity"] == "error" for finding in findings),
        "outputs": [run for run in case_runs if run.output_id],
        "captured": next((run for run in [g.speaker for g in groups] + case_runs if run.captured_id), None),
        "splitter": next((run for run in case_runs if run.implementation.kind == Kind.SPLITTER), None),
        "pair": _suggested_pair(groups),
    }
    return render(request, "cases/update.html" if is_poll else "cases/case.html", context)


def _suggested_pair(groups: list[verdict.Group]) -> list[str]:
    """The two outputs most worth comparing: the first that fails, against the splitter's or else any other."""
    candidates = [run for group in groups for run in [group.speaker, *reversed(group.runs)] if run.output_id]
    first = next((run for run in candidates if run.is_failure or run.implementation.kind == Kind.OPT), None)
    others = [run for run in candidates if run is not first]
    second = min(others, key=lambda run: (run.is_failure, run.implementation.kind != Kind.SPLITTER), default=None)
    return [run.implementation.name for run in (first, second) if run]


@require_POST
def run_again(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    runs.rerun(case)
    return redirect(case)


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    if request.method != "POST":
        return render(request, "cases/delete.html", {"case": case, "children": case.children.all()[:20]})
    deletion.delete_case(case)
    messages.info(request, f"Case {pk} is deleted, with its files and outputs.")
    return redirect("home")


urlpatterns = [
    path("cases/<int:pk>/", case_page, name="case"),
    path("cases/<int:pk>/again/", run_again, name="case-again"),
    path("cases/<int:pk>/delete/", delete, name="case-delete"),
]
