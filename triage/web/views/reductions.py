"""The button that starts a reduction, and the page that follows it."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from triage.cases import overview, reductions
from triage.cases.history import toolchains
from triage.cases.models import Reduction, Run, State
from triage.web import downloads, listing, live


@require_POST
def start(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("case", "implementation"), pk=pk)
    try:
        return redirect(
            reductions.start_for_run(run, request.POST.get("signature", ""), request.POST.get("language", ""))
        )
    except ValidationError as refusal:
        messages.error(request, refusal.messages[0])
        return redirect(run.case)


@require_safe
def reduction_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    # In one query with its best, which the worker deletes as soon as it has a better one.
    reduction = get_object_or_404(Reduction.objects.select_related("case", "implementation", "result", "best"), pk=pk)
    if "download" in request.GET:
        return downloads.of_reduction(reduction)

    rows = overview.rows([reduction.result] if reduction.result else [])
    is_stranded = reduction.state == State.WAITING and not toolchains.takers().get(reduction.implementation_id)
    state = live.state_of(rows, reduction.status, reduction.trials, reduction.error, is_stranded)
    if unchanged := live.if_unchanged(request, state):
        return unchanged

    context = {
        "case": reduction.case,
        "reduction": reduction,
        "row": rows[0] if rows else None,
        "state": state,
        "is_live": not reduction.done or not all(row.done for row in rows),
        "is_stranded": is_stranded,
        "window": listing.window(reduction.latest, listing.around(0), "cpp" if reduction.is_of_source else "llvm"),
    }
    return render(request, "reductions/update.html" if live.is_fragment(request) else "reductions/page.html", context)


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    reduction = get_object_or_404(Reduction, pk=pk)
    reductions.cancel(reduction)
    return redirect(reduction)


@require_POST
def go_on(request: HttpRequest, pk: int) -> HttpResponse:
    reduction = get_object_or_404(Reduction, pk=pk)
    case, implementation = reduction.case, reduction.implementation
    return redirect(reductions.start(case, implementation, reduction.signature, is_of_source=reduction.is_of_source))


urlpatterns = [
    path("runs/<int:pk>/reduce/", start, name="reduction-start"),
    path("reductions/<int:pk>/", reduction_page, name="reduction"),
    path("reductions/<int:pk>/cancel/", cancel, name="reduction-cancel"),
    path("reductions/<int:pk>/continue/", go_on, name="reduction-continue"),
]
