"""Finds a small source that keeps the fault, with few trials, since each is a compilation.

Declarations go in bulk: a candidate is a few roots with all that they need, and the roots are found by bisection. A
step's edits are tried in runs, which double while they hold and halve when they do not. Of the candidates that are
tried at a time, the first in order that holds is taken, so the result does not depend on how many those are.
"""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from triage.clang import compiling
from triage.clang.unit import Unit
from triage.reduce.search import Progress
from triage.sandbox import children
from triage.sandbox.errors import ChildError

from . import layout, needs, steps
from .edits import Edit, Splice, spliced
from .fault import KeptSourceFault
from .outline import Declaration, outline

log = logging.getLogger(__name__)

T = TypeVar("T")

#: More roots than this mean that names say little about this source. The steps then take over.
MOST_ROOTS = 12
#: From this version on, clang can preprocess a source and leave its system headers out.
KEEPS_INCLUDES_FROM = 18
#: Most of their edits hold, so they start with all at once.
WHOLESALE = ("includes", "bodies", "trimmings")
#: They take away only what no run can reach.
HARMLESS = ("preprocessing", "isolating", "includes", "layout")


class SourceSearch:
    def __init__(
        self, fault: KeptSourceFault, unit: Unit, pool: Executor, jobs: int, report: Callable[[Progress], None]
    ) -> None:
        self._fault = fault
        self._best = unit
        self._pool = pool
        self._jobs = jobs
        self._report = report
        self._step = ""
        self._trials = 0
        self._verdicts: dict[bytes, bool] = {}
        #: What the roots declare. They are the first guess when declarations are dropped again.
        self._roots: set[str] = {"main"} if fault.is_run else set()
        #: The keys of the edits that have failed alone.
        self._refused: set[str] = set()

    def run(self) -> Progress:
        self._preprocess()
        self._isolate()
        self._take("includes")
        self._fault.seek_witness(self._best)
        while self._round():
            while self._round():
                pass
            self._refused.clear()
        self._tidy()
        return self._progress()

    def _progress(self) -> Progress:
        return Progress(self._best.text, self._fault.signature, self._step, self._trials, unit=self._best)

    def _round(self) -> bool:
        """Whether any step got somewhere. A program that has to run keeps the bodies of its functions."""
        at_first = self._best
        for step in steps.STEPS:
            before = self._best
            if step != "bodies" or not self._fault.is_run:
                self._take(step)
            if self._best is not before:
                self._isolate()
        return self._best is not at_first

    def _call(self, function: Callable[..., T], *arguments: object) -> T | None:
        try:
            return children.call(function, *arguments, limits=self._fault.subject.limits)
        except ChildError as error:
            log.info("%s failed in the step '%s': %s", function.__name__, self._step, error)
            return None

    def _preprocess(self) -> None:
        """Makes one file without macros or comments. System headers stay includes, if a clang can leave them so."""
        self._step = "preprocessing"
        unit, subject = self._best, self._fault.subject
        own = subject.implementation.compiler
        assert own
        has_macros = any(word in unit.text for word in ("define", "#if", "# if"))
        if not unit.is_preprocessed and (unit.headers or has_macros):
            actions = [("-fkeep-system-includes",)] * (own.major >= KEEPS_INCLUDES_FROM) + [()] * bool(unit.headers)
            for action in actions or [()] * ("-frewrite-includes" in unit.text):
                finished = compiling.run(unit, own, ("-E", "-P", *action), subject.limits)
                flat = replace(unit, text=finished.stdout, flags=unit.flags.without("-include.*"))
                if finished.succeeded and self._take_first([flat]) is not None:
                    break
        if bare := self._call(layout.without_comments, self._best.text):
            self._take_text(self._call(layout.tidied, bare) or bare)

    def _tidy(self) -> None:
        self._step = "layout"
        self._take_text(self._call(layout.tidied, self._best.text) or self._best.text)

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
        return self._take_text(spliced(text, cuts))

    def _take(self, step: str) -> None:
        self._step = step
        text = self._best.text
        waiting = [edit for edit in self._call(steps.edits_of, text, step) or [] if edit.key not in self._refused]
        made: list[Edit] = []
        size = len(waiting) if step in WHOLESALE else 1
        while waiting:
            runs = list(_runs(len(waiting), size))
            chosen = (_one_for_each_site([*made, *waiting[start:stop]]) for start, stop in runs)
            texts = (spliced(text, (splice for edit in edits for splice in edit.splices)) for edits in chosen)
            taken = self._take_first(replace(self._best, text=each) for each in texts)
            start, stop = (len(waiting), len(waiting)) if taken is None else runs[taken]
            self._refused.update(edit.key for edit in waiting[:start])
            made = _one_for_each_site([*made, *waiting[start:stop]])
            size = 2 * (stop - start) if start == 0 else 1
            waiting = [edit for edit in waiting[stop:] if not any(_is_undone_by(edit, each) for each in made)]

    def _take_text(self, text: str) -> bool:
        return _digest(text) == _digest(self._best.text) or self._take_first([replace(self._best, text=text)]) == 0

    def _take_first(self, candidates: Iterable[Unit]) -> int | None:
        """Makes the first candidate that holds the best, and gives its position."""
        waiting = enumerate(candidates)
        while batch := list(islice(waiting, self._jobs)):
            verdicts = list(self._pool.map(self._holds, [unit for _, unit in batch]))
            taken = next((each for each, holds in zip(batch, verdicts, strict=True) if holds), None)
            self._trials = len(self._verdicts)
            if taken:
                self._best = taken[1]
            self._report(self._progress())
            if taken:
                return taken[0]
        return None

    def _holds(self, unit: Unit) -> bool:
        """An edit has to make the source shorter, or the search might never end."""
        if self._step in steps.STEPS and _size(unit.text) >= _size(self._best.text):
            return False
        digest = _digest(unit.text)
        if digest not in self._verdicts:
            self._verdicts[digest] = self._fault.is_shown_by(unit, may_change_behaviour=self._step not in HARMLESS)
        return self._verdicts[digest]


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


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
