"""Finds a small source that keeps the fault, with few trials, since each is a compilation.

Declarations go in bulk: a candidate is a few roots with all that they need, and the roots are found by bisection. A
step's edits are tried in runs, which double while they hold and halve when they do not.
"""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from triage.clang import compiling
from triage.clang.unit import Unit
from triage.reduce.trials import Progress, Search, digest_of

from . import layout, needs, steps
from .edits import Edit, Splice, spliced
from .fault import KeptSourceFault
from .outline import Declaration, outline

#: More roots than this mean that names say little about this source. The steps then take over.
MOST_ROOTS = 12
#: From this version on, clang can preprocess a source and leave its system headers out.
KEEPS_INCLUDES_FROM = 18


class SourceSearch(Search[Unit]):
    def __init__(
        self, fault: KeptSourceFault, unit: Unit, jobs: int | None, report: Callable[[Progress], None]
    ) -> None:
        super().__init__(unit, fault.subject.limits, jobs, report)
        self._fault = fault
        #: What the roots declare. They are the first guess when declarations are dropped again.
        self._roots: set[str] = {"main"} if fault.is_run else set()
        #: The keys of the edits that have failed alone.
        self._refused: set[str] = set()

    def _take_steps(self) -> None:
        self._preprocess()
        self._isolate()
        self._take(steps.INCLUDES)
        self._fault.seek_witness(self._best)
        while self._round():
            while self._round():
                pass
            self._refused.clear()
        self._step = "layout"
        self._take_tidied(self._best.text)

    def _progress(self) -> Progress:
        """Only the trials that take a compilation count."""
        return Progress(self._best.text, self._fault.signature, self._step, len(self._verdicts), unit=self._best)

    def _round(self) -> bool:
        """Whether any step got somewhere. A program that has to run keeps the bodies of its functions."""
        at_first = self._best
        for step in steps.STEPS:
            before = self._best
            if step is not steps.BODIES or not self._fault.is_run:
                self._take(step)
            if self._best is not before:
                self._isolate()
        return self._best is not at_first

    def _preprocess(self) -> None:
        """Makes one file without macros or comments. System headers stay includes, if a clang can leave them so."""
        self._step = "preprocessing"
        unit, own = self._best, self._fault.subject.implementation.compiler
        assert own
        has_macros = any(word in unit.text for word in ("define", "#if", "# if"))
        if not unit.is_preprocessed and (unit.headers or has_macros):
            actions = [("-fkeep-system-includes",)] * (own.major >= KEEPS_INCLUDES_FROM) + [()] * bool(unit.headers)
            for action in actions or [()] * ("-frewrite-includes" in unit.text):
                finished = compiling.run(unit, own, ("-E", "-P", *action), self._limits)
                flat = replace(unit, text=finished.stdout, flags=unit.flags.without("-include.*"))
                if finished.succeeded and self._take_unit(flat):
                    break
        if bare := self._call(layout.without_comments, self._best.text):
            self._take_tidied(bare)

    def _take_tidied(self, text: str) -> None:
        self._take_unit(replace(self._best, text=self._call(layout.tidied, text) or text))

    def _isolate(self) -> None:
        """Each pass finds the shortest run of likely roots that holds. Its last is needed, and joins the roots."""
        self._step = "isolating"
        text = self._best.text
        declarations = self._call(outline, text) or []
        holds = partial(self._holds_with, text, declarations)
        roots = [position for position, each in enumerate(declarations) if not self._roots.isdisjoint(each.names)]
        others = needs.likeliest_first(declarations)
        while others and len(self._roots) < MOST_ROOTS and not (roots and holds(roots)):
            kept = needs.needed(declarations, roots)
            others = [position for position in others if position not in kept]
            too_few, enough = 0, len(others)
            while enough - too_few > 1:
                count = min(4 * too_few or 1, (too_few + enough) // 2)
                too_few, enough = (too_few, count) if holds(roots + others[:count]) else (count, enough)
            roots += others[enough - 1 : enough]
            others = others[: enough - 1]
            self._roots |= declarations[roots[-1]].names or {f"#{len(self._roots)}"} if roots else set()
        if roots:
            holds(roots)

    def _holds_with(self, text: str, declarations: list[Declaration], roots: list[int]) -> bool:
        kept = needs.needed(declarations, roots)
        cuts = (Splice(each.start, each.end) for position, each in enumerate(declarations) if position not in kept)
        return self._take_unit(replace(self._best, text=spliced(text, cuts)))

    def _take(self, step: steps.SourceStep) -> None:
        self._step = step.name
        text = self._best.text
        edits = self._call(steps.edits_of, text, step.name) or []
        waiting = [edit for edit in edits if edit.key not in self._refused]
        made: list[Edit] = []
        size = len(waiting) if step.mostly_holds else 1
        while waiting:
            runs = list(_runs(len(waiting), size))
            chosen = (_one_for_each_site([*made, *waiting[start:stop]]) for start, stop in runs)
            texts = (spliced(text, (splice for edit in edits for splice in edit.splices)) for edits in chosen)
            taken = self._take_first(partial(self._if_shorter, each, self._best, step.is_safe) for each in texts)
            start, stop = (len(waiting), len(waiting)) if taken is None else runs[taken]
            self._refused.update(edit.key for edit in waiting[:start])
            made = _one_for_each_site([*made, *waiting[start:stop]])
            size = 2 * (stop - start) if start == 0 else 1
            waiting = [edit for edit in waiting[stop:] if not any(_is_undone_by(edit, each) for each in made)]

    def _take_unit(self, unit: Unit) -> bool:
        """It must lack only what no run can reach."""
        return unit == self._best or self._take_first([partial(self._try, unit, is_safe=True)]) == 0

    def _if_shorter(self, text: str, base: Unit, is_safe: bool) -> Unit | None:
        """An edit has to make the source shorter, or the search might never end."""
        return self._try(replace(base, text=text), is_safe) if _size(text) < _size(base.text) else None

    def _try(self, unit: Unit, is_safe: bool) -> Unit | None:
        digest = digest_of(unit.text)
        if digest not in self._verdicts:
            self._verdicts[digest] = self._fault.is_shown_by(unit, may_change_behaviour=not is_safe)
        return unit if self._verdicts[digest] else None


def _runs(count: int, size: int) -> Iterator[tuple[int, int]]:
    """The runs of edits that are tried in turn as long as none holds."""
    size = min(size, count)
    while size > 1:
        yield 0, size
        size //= 2
    for start in range(count):
        yield start, start + 1


def _one_for_each_site(edits: list[Edit]) -> list[Edit]:
    return list({edit.site: edit for edit in reversed(edits)}.values())[::-1]


def _is_undone_by(edit: Edit, made: Edit) -> bool:
    start, end = edit.site
    return edit.site == made.site or any(cut.start <= start and end <= cut.end for cut in made.splices)


def _size(text: str) -> int:
    return len("".join(text.split()))
