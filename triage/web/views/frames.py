"""The splitter's frames for a case: each slot, and why each value is where it is."""

import re
from typing import Any, NamedTuple

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from splitter.explanation import Decision, Explanation, Slot
from splitter.ir.names import bare
from triage.cases.models import Blob, Case
from triage.compare.bytemap import with_padding
from triage.costs.bodies import LOCAL
from triage.toolchains.implementations import OUR_KIND
from triage.web import listing, symbols
from triage.web.live import is_fragment

COROUTINES_PER_PAGE = 5
COROUTINES_ON_CASE_PAGE = 2
ROWS_PER_PAGE = 150  # of each table

#: Before a run, `%7` is given the name `%v7`.
_GIVEN_NAME = re.compile(r"%v(\d+)(?:\.\d+)?(?![\w.])")


class Stretch(NamedTuple):
    """Bytes of a frame: a slot with the decision on each of its values, or padding."""

    offset: int
    size: int
    slot: Slot | None
    values: list[tuple[str, Decision | None]]


class ShownFrame(NamedTuple):
    name: str
    explanation: Explanation
    stretches: list[Stretch]
    padding: int
    elsewhere: list[Decision]  # on values that have no slot

    @property
    def row_count(self) -> int:
        return max(len(self.stretches), len(self.elsewhere))


def as_listed(explanation: Explanation, blob: Blob) -> Explanation:
    """With the names that the listing has. A value that only the splitter has made gets no line there."""
    lines = [decision.line for decision in explanation.decisions if decision.line] or [1]
    text = b"\n".join(listing.raw_lines(blob, range(min(lines), max(lines) + 1))).decode(errors="replace")
    listed = set(LOCAL.findall(text))

    def respelt(words: str) -> str:
        return _GIVEN_NAME.sub(lambda name: name[0] if name[0] in listed else f"%{name[1]}", words)

    decisions = [
        Decision(respelt(value), line if respelt(value) in listed else 0, place, respelt(reason))
        for value, line, place, reason in explanation.decisions
    ]
    slots = [slot._replace(values=tuple(map(respelt, slot.values))) for slot in explanation.slots]
    return explanation._replace(slots=tuple(slots), decisions=tuple(decisions))


def frame(explanation: Explanation) -> ShownFrame:
    decisions = {decision.value: decision for decision in explanation.decisions}
    slots = sorted(explanation.slots)
    extents = [(number, slot.offset, slot.size) for number, slot in enumerate(slots)]
    stretches = []
    for number, offset, size in with_padding(extents, explanation.frame_size, keeps_empty=True):
        slot = None if number is None else slots[number]
        stretches.append(
            Stretch(offset, size, slot, [(name, decisions.get(name)) for name in slot.values] if slot else [])
        )

    in_slots = {name for slot in explanation.slots for name in slot.values}
    elsewhere = [decision for decision in explanation.decisions if decision.value not in in_slots]
    return ShownFrame(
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
    numbered = list(enumerate(run.details.explanations if run else []))
    alone = [each for each in numbered if str(each[0]) == request.GET.get("coroutine")]
    page: Page[Any] = Paginator(alone or numbered, per_page).get_page(request.GET.get("page"))
    # The decisions' lines are those of the module that the splitter split.
    blob = run.captured if run and run.captured else case.input
    shown = [(number, frame(as_listed(explanation, blob))) for number, explanation in page]
    rows = range(ROWS_PER_PAGE)
    if alone:
        page = Paginator(range(shown[0][1].row_count), ROWS_PER_PAGE).get_page(request.GET.get("page"))
        rows = range(max(page.start_index() - 1, 0), page.end_index())
    context = {
        "case": case,
        "run": run,
        "page": page,
        "frames": shown,
        "is_alone": bool(alone),
        "rows": rows,
        "window": f"{rows.start}:{rows.stop}",
        "listing": reverse("run-captured", args=[run.pk]) if run and run.captured else reverse("case-input", args=[pk]),
    }
    return render(request, "frames/excerpt.html" if is_fragment(request) else "frames/page.html", context)


urlpatterns = [path("cases/<int:pk>/frames/", frames, name="case-frames")]
