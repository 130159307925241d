"""Toolchains: failures by version, and any two compared over all cases."""

import shlex
from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from triage.cases import projects
from triage.cases.comparing.likeness import PAGE_PATIENCE
from triage.cases.history import builds, progress, regressions, toolchains
from triage.cases.history.changes import Change
from triage.cases.history.timeline import FAILURES
from triage.cases.models import Implementation, Project
from triage.costs.changes import ChangeKind
from triage.web import chart

DIFFERENCES_PER_PAGE = 50


@require_safe
def toolchain_list(request: HttpRequest) -> HttpResponse:
    bars = chart.bars(progress.of_columns())
    columns = [bar.implementation for bar in bars]
    shown = {segment.outcome for bar in bars for segment in bar.segments}
    base, candidate = _suggested_pair(columns)
    earlier = builds.earlier()
    rebuilt = {build.newest_id for build in earlier}
    context = {
        "bars": bars,
        "legend": [outcome for outcome in FAILURES if outcome in shown],
        "implementations": columns,
        "earlier_builds": earlier,
        "projects": Project.objects.order_by("name"),
        "histories": [chart.History(progress.over_builds(row)) for row in columns if row.pk in rebuilt],
        "base": base,
        "candidate": candidate,
    }
    return render(request, "toolchains/list.html", context)


def _suggested_pair(columns: list[Implementation]) -> tuple[str, str]:
    """The two newest opts; with fewer, whatever there is."""
    ranked = sorted((row for row in columns if row.active), key=lambda row: row.traits.is_toolchain)
    base, candidate = ["", "", *(row.name for row in ranked)][-2:]
    return base, candidate


@require_safe
def toolchains_compared(request: HttpRequest) -> HttpResponse:
    columns = toolchains.columns(removed=True)
    base, candidate = _suggested_pair(columns)
    base, candidate = request.GET.get("base", base), request.GET.get("candidate", candidate)
    project = projects.named(name) if (name := request.GET.get("project")) else None
    sides = toolchains.named(base), toolchains.named(candidate)
    comparison = regressions.compare(*sides, project, patience=2 * PAGE_PATIENCE)
    base, candidate = comparison.base.name, comparison.candidate.name
    kind = next((kind for kind in Change if kind == request.GET.get("change")), None)
    differences = comparison.of(kind) if kind else comparison.listed
    cost_kind = next((kind for kind in ChangeKind if kind == request.GET.get("cost")), None)
    cost_kinds = Counter(change.kind for change in comparison.costs.changes)
    costs = [each for each in comparison.costs.found if cost_kind in (None, each.change.kind)]
    only = ["--project", project.name] if project else []
    context = {
        "implementations": columns,
        "base": base,
        "candidate": candidate,
        "earlier_builds": builds.earlier(),
        "comparison": comparison,
        "kind": kind,
        "command": shlex.join(["corotriage", "regressions", base, candidate, *only, "--junit", "regressions.xml"]),
        "listed": len(comparison.listed),
        "project": project,
        "projects": Project.objects.order_by("name"),
        "cost_kind": cost_kind,
        "cost_counts": [(each, cost_kinds[each]) for each in ChangeKind if cost_kinds[each]],
        "lost_tail_calls": cost_kinds[ChangeKind.LOST_TAIL_CALL],
        "costlier": len({change.key for change in comparison.costs.changes if change.kind.is_worse}),
        "costs": Paginator(costs, DIFFERENCES_PER_PAGE).get_page(request.GET.get("costs")),
        "counts": [(each, comparison.counts[each]) for each in Change if each is not Change.UNCHANGED],
        "total": comparison.counts.total(),
        "broken": comparison.counts[Change.NEWLY_BROKEN],
        "changed": comparison.counts[Change.BEHAVIOUR_CHANGED],
        "fixed": comparison.counts[Change.FIXED],
        "pending": comparison.counts[Change.PENDING],
        "doubtful": comparison.counts[Change.CANNOT_TELL],
        "unknown": comparison.counts[Change.NO_EVIDENCE],
        "unchanged": comparison.counts[Change.UNCHANGED],
        "page": Paginator(differences, DIFFERENCES_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "toolchains/compared.html", context)


@require_POST
def pin(request: HttpRequest) -> HttpResponse:
    build = toolchains.named(request.POST.get("build", ""))
    Implementation.builds.filter(pk=build.pk).update(pinned="pin" in request.POST)
    return redirect("toolchains")


urlpatterns = [
    path("toolchains/pin/", pin, name="build-pin"),
    path("toolchains/", toolchain_list, name="toolchains"),
    path("toolchains/compare/", toolchains_compared, name="toolchains-compared"),
]
