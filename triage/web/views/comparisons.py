"""The comparison of two outputs of a case: the sentence, the frames, the canonical diff and the raw one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import Any, NamedTuple, Self

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from splitter.ir.errors import IRError
from triage.cases import overview
from triage.cases.comparing import comparisons
from triage.cases.history import toolchains
from triage.cases.models import Blob, Case, Run
from triage.compare import Comparison
from triage.compare.rows import CONTEXT
from triage.sandbox.errors import ChildError, InfrastructureError, ToolchainError
from triage.web import verdict
from triage.web.diffs import WINDOW, Layout, Section, Window, key_of
from triage.web.frame_pairs import FramePair, splitter_decisions
from triage.web.live import is_fragment

SECTIONS_PER_PAGE = 60
ROWS_AT_FIRST = 60  # the rest of a page's rows are fetched as they come into sight
FRAMES_OPEN = 2
COROUTINES_UNFOLDED = 3  # beyond these, the coroutines whose frames are identical are listed on a click
COROUTINES_LISTED = 100
QUICK_SIZE = 4_000_000  # bytes of both outputs, below which a page waits for a comparison that is not kept yet


@dataclass(frozen=True)
class Asked:
    """What an address asks for. `a` and `b` are None where it names no run that has an output."""

    case: Case
    runs: list[Run]
    a: Run | None
    b: Run | None
    is_raw: bool
    is_unified: bool

    @classmethod
    def by(cls, request: HttpRequest, pk: int) -> Self:
        case = get_object_or_404(Case, pk=pk)
        (row,) = overview.rows([case])
        runs = list(row.runs.values())
        by_name = row.runs | _of_builds(case, [request.GET.get(side, "") for side in "ab"])
        outputs = {name: run for name, run in by_name.items() if run.output_id}
        suggested = [*verdict.suggested_pair(verdict.groups(runs, {}, {})), "", ""]
        a = request.GET.get("a", suggested[0])
        b = request.GET.get("b", suggested[a != suggested[1]])
        runs = list(dict.fromkeys(by_name.values()))
        return cls(case, runs, outputs.get(a), outputs.get(b), "raw" in request.GET, "unified" in request.GET)

    @property
    def sides(self) -> tuple[Run, Run]:
        if self.a is None or self.b is None:
            raise Http404
        return self.a, self.b

    @property
    def awaits_runs(self) -> bool:
        return not (self.a and self.b) and not all(run.done for run in self.runs)

    @property
    def layout(self) -> Layout:
        a, b = [reverse("run-output", args=[run.pk]) for run in self.sides]
        return Layout((a, b), self.is_unified)

    def query(self, *, swap: bool = False, raw: bool | None = None, unified: bool | None = None) -> str:
        a, b = [run.implementation.name for run in self.sides[:: -1 if swap else 1]]
        flags = {"raw": self.is_raw if raw is None else raw, "unified": self.is_unified if unified is None else unified}
        return urlencode({"a": a, "b": b, **{name: "1" for name, is_set in flags.items() if is_set}})

    def sections(self, comparison: Comparison | None = None) -> list[Section]:
        if self.is_raw:
            outputs = [run.output for run in self.sides if run.output]
            return [Section.of_texts(comparisons.raw_diff(*self.sides).answer(), outputs)]
        comparison = comparison or comparisons.comparison(*self.sides).answer()
        return [Section.of_diff(diff, comparison.symbols) for diff in comparison.diffs]

    def context(self) -> dict[str, Any]:
        context: dict[str, Any] = {"case": self.case, "asked": self}
        if self.a and self.b:
            context |= {
                "here": f"{reverse('compare', args=[self.case.pk])}?{self.query()}",
                "rows_url": f"{reverse('compare-rows', args=[self.case.pk])}?{self.query()}",
                "a_output": self.layout.outputs[0],
                "b_output": self.layout.outputs[1],
                "swapped": self.query(swap=True),
                "other_form": self.query(raw=not self.is_raw),
                "other_layout": self.query(unified=not self.is_unified),
            }
        return context


def _of_builds(case: Case, names: list[str]) -> dict[str, Run]:
    """The case's runs on those of the names that stand for a build, such as trunk@7."""
    found = {}
    for name in names:
        if "@" in name:
            with suppress(ToolchainError, Run.DoesNotExist):
                found[name] = case.runs.get(implementation=toolchains.named(name))
    return found


class Part(NamedTuple):
    """A section, with the rows that the page holds from the start. Those above `first` are fetched on a click."""

    section: Section
    first: int
    window: Window | None


def _number(request: HttpRequest, name: str) -> int:
    text = request.GET.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 12 else 0


def _with_failures_shown(
    view: Callable[[HttpRequest, Asked], HttpResponse],
) -> Callable[[HttpRequest, int], HttpResponse]:
    @require_safe
    @wraps(view)
    def guarded(request: HttpRequest, pk: int) -> HttpResponse:
        asked = Asked.by(request, pk)
        try:
            return view(request, asked)
        except (IRError, ChildError, InfrastructureError) as error:
            context = asked.context() | {"failure": error, "is_ours": isinstance(error, InfrastructureError)}
            return render(request, "compare/failure.html" if is_fragment(request) else "compare/page.html", context)

    return guarded


@_with_failures_shown
def compare_page(request: HttpRequest, asked: Asked) -> HttpResponse:
    if request.headers.get("HX-Trigger") == "awaiting-runs":
        return HttpResponse(status=HTTPStatus.NO_CONTENT) if asked.awaits_runs else HttpResponseClientRefresh()

    context = asked.context()
    if not (asked.a and asked.b):
        known = {"", *(run.implementation.name for run in asked.runs)}
        status = HTTPStatus.OK if all(request.GET.get(side, "") in known for side in "ab") else HTTPStatus.NOT_FOUND
        return render(request, "compare/page.html", context, status=status)

    question = comparisons.raw_diff(*asked.sides) if asked.is_raw else comparisons.comparison(*asked.sides)
    sizes = Blob.objects.filter(pk__in=[run.output_id for run in asked.sides]).values_list("size", flat=True)
    if not is_fragment(request) and sum(sizes) > QUICK_SIZE and question.kept() is None:
        return render(request, "compare/page.html", context | {"is_waiting": True})

    comparison = None if asked.is_raw else comparisons.comparison(*asked.sides).answer()
    if comparison:
        context |= _about_coroutines(asked, comparison)
    context |= _about_code(request, asked, asked.sections(comparison))
    return render(request, "compare/result.html" if is_fragment(request) else "compare/page.html", context)


def _about_coroutines(asked: Asked, comparison: Comparison) -> dict[str, Any]:
    coroutines = sorted(comparison.coroutines, key=lambda each: (not each.differences, each.is_identical))
    listed = coroutines[:COROUTINES_LISTED]
    opened = [each for each in listed[:FRAMES_OPEN] if each.differences or len(listed) == 1]
    decisions = splitter_decisions(asked.runs) if opened else {}
    return {
        "comparison": comparison,
        "coroutines": [
            (each, key_of(each.name), FramePair(each, decisions) if each in opened else None) for each in listed
        ],
        "coroutines_shown": max(COROUTINES_UNFOLDED, sum(not each.is_identical for each in listed)),
        "coroutines_left_out": len(coroutines) - len(listed),
    }


def _about_code(request: HttpRequest, asked: Asked, sections: list[Section]) -> dict[str, Any]:
    keys = [section.key for section in sections]
    key, row = (None, 0) if "page" in request.GET else _place(request, sections)
    page_number = keys.index(key) // SECTIONS_PER_PAGE + 1 if key in keys else request.GET.get("page")
    page = Paginator(sections, SECTIONS_PER_PAGE).get_page(page_number)
    parts = []
    room = 0 if key in keys else ROWS_AT_FIRST
    for section in page:
        first, window = 1, None
        if section.key == key:
            first = max(row - WINDOW // 3, 1)
            window = section.window(asked.layout, first, unfolded=range(row - CONTEXT, row + CONTEXT + 1))
        elif room > 0:
            window = section.window(asked.layout)
            room -= len(window.entries)
        parts.append(Part(section, first, window))
    return {"page": page, "parts": parts, "addressed": f"{key}-{row}" if row else ""}


def _place(request: HttpRequest, sections: list[Section]) -> tuple[str | None, int]:
    """A section's key and a row. Another view of the same outputs can name it only by a line of one of them."""
    for side, name in enumerate(("near_a", "near_b")):
        if sections and (source := _number(request, name)):
            (_, row), key = min((section.nearest(side, source), section.key) for section in sections)
            return key, row
    return request.GET.get("in"), _number(request, "row")


@_with_failures_shown
def compare_rows(request: HttpRequest, asked: Asked) -> HttpResponse:
    """More rows of one section: from `start` on, or those of a fold that ends at `stop`."""
    section = next((each for each in asked.sections() if each.key == request.GET.get("in")), None)
    if section is None:
        raise Http404
    start, stop = max(_number(request, "start"), 1), _number(request, "stop")
    is_fold = "unfold" in request.GET
    window = section.window(asked.layout, start, stop, range(start, stop) if is_fold else range(0))
    return render(
        request,
        "compare/rows.html",
        asked.context() | {"section": section, "window": window, "stop": stop, "is_fold": is_fold},
    )


@_with_failures_shown
def compare_frames(request: HttpRequest, asked: Asked) -> HttpResponse:
    coroutines = comparisons.comparison(*asked.sides).answer().coroutines
    coroutine = next((each for each in coroutines if key_of(each.name) == request.GET.get("of")), None)
    if coroutine is None:
        raise Http404
    frames = FramePair(coroutine, splitter_decisions(asked.runs))
    return render(request, "compare/frames.html", asked.context() | {"frames": frames})


urlpatterns = [
    path("cases/<int:pk>/compare/", compare_page, name="compare"),
    path("cases/<int:pk>/compare/rows/", compare_rows, name="compare-rows"),
    path("cases/<int:pk>/compare/frames/", compare_frames, name="compare-frames"),
]
