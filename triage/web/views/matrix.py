"""The home page: cases down, implementations across."""

from collections.abc import Sequence
from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from triage.cases import overview
from triage.cases.history import toolchains
from triage.cases.models import Case, Implementation, Project, Run
from triage.cases.models.case import NEWEST_FIRST
from triage.web import live
from triage.web.filters import CaseFilter

CASES_PER_PAGE = 40


class Table(NamedTuple):
    columns: list[Implementation]
    rows: list[tuple[Case, list[Run | None]]]
    done: bool
    state: str


def table(cases: Sequence[Case]) -> Table:
    """A removed toolchain has a column only where one of these cases has a result from it."""
    rows = overview.rows(cases)
    columns = [
        column
        for column in toolchains.columns(removed=True)
        if column.active or any(column.name in row.runs for row in rows)
    ]
    cells = [(row.case, [row.runs.get(column.name) for column in columns]) for row in rows]
    return Table(columns, cells, all(row.done for row in rows), live.state_of(rows))


@require_safe
def matrix(request: HttpRequest) -> HttpResponse:
    chosen = CaseFilter(request.GET, Case.objects.order_by(*NEWEST_FIRST))
    page = Paginator(chosen.qs, CASES_PER_PAGE).get_page(request.GET.get("page"))
    cases = table(list(page))
    context = {
        "form": chosen.form,
        "is_filtered": chosen.form.has_changed(),
        "page": page,
        "table": cases,
        "projects": Project.objects.order_by("name").values_list("name", flat=True),
        "implementations": toolchains.columns(removed=True),
    }
    template = "matrix/results.html" if live.is_fragment(request) else "matrix/page.html"
    return live.if_unchanged(request, cases.state) or render(request, template, context)


urlpatterns = [path("", matrix, name="home")]
