"""Pages that fill in by themselves.

While something is pending, a page asks for itself again through `templates/poll.html`, and names the state that it
shows. If that is still the state, the answer is empty, and the page keeps its scroll positions and selections.
"""

import hashlib
from collections.abc import Sequence
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

from triage.cases.overview import CaseRow


def is_fragment(request: HttpRequest) -> bool:
    """Whether htmx asks, for a part of a page."""
    return "HX-Request" in request.headers


def state_of(rows: Sequence[CaseRow], *more: object) -> str:
    progress = [
        (row.done, [(run.pk, run.done, run.outcome, run.verdict, run.group) for run in row.runs.values()])
        for row in rows
    ]
    native = [[(each.done, each.verdict, each.error) for each in row.native.executions] for row in rows]
    oracle = rows[0].oracle_progress if len(rows) == 1 else ""  # only a case's own page shows it
    return hashlib.sha256(repr((progress, native, oracle, more)).encode()).hexdigest()[:16]


def if_unchanged(request: HttpRequest, state: str) -> HttpResponse | None:
    return HttpResponse(status=HTTPStatus.NO_CONTENT) if request.headers.get("Shown-State") == state else None
