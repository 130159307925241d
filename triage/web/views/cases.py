"""The page of one case, which fills in as its runs finish."""

from collections.abc import Iterator

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from triage.cases import handover, overview, reductions, runs
from triage.cases.comparing.likeness import PAGE_PATIENCE, Likeness
from triage.cases.history import builds
from triage.cases.models import Case, Inspection, OracleCheck
from triage.cases.storage import deletion
from triage.web import live, verdict
from triage.web.evidence import Evidence, faults_by_run
from triage.web.programs import Shown

PLACES_SHOWN = 40
FINDINGS_SHOWN = 100


@require_safe
def case_page(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    row = overview.row_of(case)
    case_runs = list(row.runs.values())
    obstacles = overview.obstacles(case_runs)
    inspection = Inspection.objects.filter(case=case).first()

    progress = live.state_of([row], obstacles, inspection and (inspection.done, inspection.error))
    if not row.done and (unchanged := live.if_unchanged(request, progress)):
        return unchanged

    groups = verdict.groups(case_runs, faults_by_run(case_runs), obstacles)
    # Outputs are compared once all runs are done, and never hold up the page's first showing.
    patience = PAGE_PATIENCE if row.done and live.is_fragment(request) else 0
    likeness = Likeness([group.runs for group in groups], patience)
    state = f"{progress}-{likeness.unsettled}" if row.done and likeness.unsettled else progress
    if unchanged := live.if_unchanged(request, state):
        return unchanged

    checks = OracleCheck.objects.filter(pk__in=[group.speaker.oracle_id or 0 for group in groups])
    oracle_says = dict(checks.values_list("pk", "message"))
    findings = inspection.broken_rules if inspection else []

    context = {
        "case": case,
        "row": row,
        "state": state,
        "verdict": verdict.of_programs(row.programs, row.done) or verdict.verdict(case_runs, row.done),
        "programs": row.programs,
        "shown": Shown(row.programs),
        "turns": builds.turns([case.pk])[case.pk][::-1],
        "outdated": verdict.names(run.implementation for run in case_runs if run.is_outdated),
        "finished": sum(run.done for run in case_runs),
        "obstacles": sorted(set(obstacles.values())),
        "groups": [
            (each, oracle_says.get(each.speaker.oracle_id or 0, ""), likeness.groups(each.runs)) for each in groups
        ],
        "is_comparing": bool(likeness.unsettled),
        "failures": [(group, Evidence(group.speaker, group.faults, PLACES_SHOWN)) for group in _with_news(groups)],
        "inspection": inspection,
        "findings": findings[:FINDINGS_SHOWN],
        "findings_left_out": len(findings[FINDINGS_SHOWN:]),
        "broken_rules": sum(finding.severity == "error" for finding in findings),
        "outputs": [run for run in case_runs if run.output_id],
        "captured": next((run for run in [g.speaker for g in groups] + case_runs if run.captured_id), None),
        "splitter": next((run for run in case_runs if run.implementation.traits.is_ours), None),
        "awaits_versions": any(run.awaits_news for run in case_runs if run.implementation.is_release),
        "reductions": case.reductions.select_related("implementation"),
        "can_report": handover.can_report(case_runs),
        "pair": verdict.suggested_pair(groups),
    }
    return render(request, "cases/update.html" if live.is_fragment(request) else "cases/case.html", context)


def _with_news(groups: list[verdict.Group]) -> Iterator[verdict.Group]:
    """The failing groups that show a fault which no group before them shows."""
    shown: set[tuple[str, int]] = set()
    for group in groups:
        faults = {fault.identity for fault in group.faults}
        if group.speaker.is_explained_failure and not (faults and faults <= shown):
            yield group
        shown |= faults


@require_POST
def run_again(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    runs.rerun(case)
    return redirect(case)


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    if request.method != "POST":
        return render(request, "cases/delete.html", {"case": case, "descendants": reductions.descendants(case)})
    deletion.delete_case(case)
    messages.info(request, f"Case {pk} is deleted, with its files and outputs.")
    return redirect("home")


urlpatterns = [
    path("cases/<int:pk>/", case_page, name="case"),
    path("cases/<int:pk>/again/", run_again, name="case-again"),
    path("cases/<int:pk>/delete/", delete, name="case-delete"),
]
