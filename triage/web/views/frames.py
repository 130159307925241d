"""The splitter's frames for a case: each slot, and why each value is where it is."""

from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from splitter.explanation import Decision, Explanation, Slot
from splitter.ir.names import bare
from triage.cases.models import Case
from triage.toolchains.implementations import OUR_KIND
from triage.web import symbols
from triage.web.live import is_fragment

COROUTINES_PER_PAGE = 5
COROUTINES_ON_CASE_PAGE = 2
ROWS_SHOWN = 150  # of each table; `corosplit --explain` prints all


class Stretch(NamedTuple):
    """Bytes of a frame: a slot with the decision on each of its values, or padding."""

    offset: int
    size: int
    slot: Slot | None
    values: list[tuple[str, Decision | None]]


class Frame(NamedTuple):
    name: str
    explanation: Explanation
    stretches: list[Stretch]
    padding: int
    elsewhere: list[Decision]  # on values that have no slot


def frame(explanation: Explanation) -> Frame:
    decisions = {decision.value: decision for decision in explanation.decisions}
    stretches = []
    end = 0
    for slot in sorted(explanation.slots):
        if slot.offset > end:
            stretches.append(Stretch(end, slot.offset - end, None, []))
        stretches.append(Stretch(slot.offset, slot.size, slot, [(name, decisions.get(name)) for name in slot.values]))
        end = max(end, slot.offset + slot.size)
    if explanation.frame_size > end:
        stretches.append(Stretch(end, explanation.frame_size - end, None, []))

    in_slots = {name for slot in explanation.slots for name in slot.values}
    elsewhere = [decision for decision in explanation.decisions if decision.value not in in_slots]
    return Frame(
        symbols.readable([bare(explanation.function)])[0],
        explanation,
        stretches,
        padding=sum(stretch.size for stretch in stretches if stretch.slot is None),
        elsewhere=sorted(elsewhere, key=lambda decision: (decision.place == "register", decision.line)),
    )


@require_safe
def frames(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    run = case.runs.filter(implementation__kind=OUR_KIND).first()
    per_page = COROUTINES_ON_CASE_PAGE if is_fragment(request) else COROUTINES_PER_PAGE
    page = Paginator(run.details.explanations if run else [], per_page).get_page(request.GET.get("page"))
    # The decisions' lines are those of the module that the splitter split.
    listing = reverse("run-captured", args=[run.pk]) if run and run.captured_id else reverse("case-input", args=[pk])
    context = {
        "case": case,
        "run": run,
        "page": page,
        "frames": [frame(explanation) for explanation in page],
        "rows_shown": ROWS_SHOWN,
        "listing": listing,
    }
    return render(request, "frames/excerpt.html" if is_fragment(request) else "frames/page.html", context)


urlpatterns = [path("cases/<int:pk>/frames/", frames, name="case-frames")]
