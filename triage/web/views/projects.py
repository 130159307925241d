"""Projects, and the frames of a project or of one case in the source's terms."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_safe

from triage.cases import projects
from triage.cases.history import costs, toolchains
from triage.cases.models import Case, Run, State
from triage.web.source_frames import SourceFrame

PROJECTS_PER_PAGE = 50
FRAMES_PER_PAGE = 10
ROWS_IN_A_LIST = 40  # of each frame; its own page has all
ROWS_PER_PAGE = 200
ERRORS_SHOWN = 100


@require_safe
def project_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(projects.with_counts(), PROJECTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "projects/list.html", {"page": page})


@require_safe
def project_page(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_object_or_404(projects.with_counts(), pk=pk)
    errors = project.files.exclude(error="").order_by("name")[:ERRORS_SHOWN]
    return render(
        request, "projects/project.html", {"project": project, "errors": errors, **_frames(request, project.cases)}
    )


@require_safe
def case_costs(request: HttpRequest, pk: int) -> HttpResponse:
    """With `coroutine`, that one alone, and all of its rows in pages."""
    case = get_object_or_404(Case, pk=pk)
    context = _frames(request, Case.objects.filter(pk=pk), key := request.GET.get("coroutine", ""))
    if key and context["frames"]:
        frame, _ = context["frames"][0]
        page = Paginator(frame.rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
        context |= {"frames": [(frame, page)], "page": page, "is_alone": True}
    return render(request, "costs/case.html", {"case": case, **context})


def _frames(request: HttpRequest, cases: QuerySet[Case], key: str = "") -> dict[str, Any]:
    """On the toolchain that is asked for, or else on the newest that has compiled them with its own clang."""
    runs = Run.objects.filter(case__in=cases)
    measured = set(runs.exclude(costs=None).values_list("implementation", "is_borrowed").distinct())
    columns = [column for column in toolchains.columns(removed=True) if column.pk in {pk for pk, _ in measured}]
    preferred = sorted(
        columns, key=lambda column: (column.name == request.GET.get("on"), (column.pk, False) in measured)
    )
    chosen = preferred[-1] if preferred else None

    ranked = costs.largest_first(runs.filter(implementation=chosen)) if chosen else []
    ranked = [each for each in ranked if key in ("", each.key)]
    page = Paginator(ranked, FRAMES_PER_PAGE).get_page(request.GET.get("page"))
    frames = []
    for each, run, cost in costs.records_of(list(page)):
        assert chosen
        run.implementation = chosen
        frame = SourceFrame(cost, run, each.files)
        frames.append((frame, frame.rows[:ROWS_IN_A_LIST]))
    return {
        "columns": columns,
        "chosen": chosen,
        "earlier": [column for column in columns if chosen and column.column < chosen.column][-1:],
        "page": page,
        "frames": frames,
        "waiting": (runs.filter(implementation=chosen) if chosen else runs).exclude(state=State.DONE).count(),
    }


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_object_or_404(projects.with_counts(), pk=pk)
    if request.method != "POST":
        return render(request, "projects/delete.html", {"project": project})
    deleted = projects.delete(project)
    messages.info(request, f"{project.name} is deleted. Cases that went with it: {deleted:,}.")
    return redirect("projects")


urlpatterns = [
    path("projects/", project_list, name="projects"),
    path("projects/<int:pk>/", project_page, name="project"),
    path("projects/<int:pk>/delete/", delete, name="project-delete"),
    path("cases/<int:pk>/costs/", case_costs, name="case-costs"),
]
