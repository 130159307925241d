"""Finds which of each step's edits keep the fault: all at once if it can, else halves, quarters and so on.

Several candidates are tried at a time, but the first in order that holds is the one taken. So the result does not
depend on how many run at once, or on which is quickest.
"""

import hashlib
import logging
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from splitter.ir.errors import IRError
from triage.clang.unit import Unit
from triage.judging import Subject
from triage.running import pipelines
from triage.running.capture import capture
from triage.running.implementations.opt import Opt
from triage.running.results import Signature, Stage
from triage.sandbox import children
from triage.sandbox.errors import ChildError

from . import candidates, steps
from .candidates import Candidate
from .fault import KeptFault
from .steps import ReductionStep

log = logging.getLogger(__name__)

T = TypeVar("T")
Maker = Callable[[], Candidate | None]


@dataclass(frozen=True)
class Progress:
    """`text` is the best so far, and shows the fault."""

    text: str
    signature: Signature
    step: str
    trials: int
    stage: Stage | None = None  # of the fault
    unit: Unit | None = None  # if the text is C++
    witness: str = ""  # at the end: the toolchain that was held to get each step right
    expected: str | None = None  # at the end: what that one's program prints, if only this shows the fault

    @property
    def lines(self) -> int:
        return self.text.count("\n")


class Search:
    def __init__(
        self, fault: KeptFault, text: str, pool: Executor, jobs: int, report: Callable[[Progress], None]
    ) -> None:
        self._fault = fault
        self._pool = pool
        self._jobs = jobs
        self._report = report
        self._step = "checking"
        self._best = self._call(candidates.checked, text) or Candidate(text, None)
        self._trials = 0
        #: A version that gets the case right. A miscompile's signature is a symptom, which an older bug may share.
        self._witness: Subject | None = None
        #: By a text's digest. Texts that have been the best count as failures, so the search never goes in a circle.
        self._verdicts: dict[bytes, bool] = {}
        self._objections: dict[bytes, set[str]] = {}
        #: For each step, the last best that it found nothing to do to.
        self._exhausted: dict[ReductionStep, Candidate] = {}

    def run(self) -> Progress:
        self._respell()
        self._take_all(steps.ISOLATING[:-1])
        if self._fault.is_miscompile:
            self._witness = self._fault.subject.nearest_that_is_right(self._best.text)
        self._optimise()
        self._take_all(steps.ISOLATING[-1:])
        while self._take_all(steps.SHRINKING):
            pass
        self._take_all(steps.POLISHING)
        return self._progress()

    def _progress(self) -> Progress:
        return Progress(self._best.text, self._fault.signature, self._step, self._trials, self._fault.stage)

    def _call(self, function: Callable[..., T], *arguments: object) -> T | None:
        """Input on which our own code fails is what a reducer is for, so that costs one candidate and no more."""
        try:
            return children.call(function, *arguments, limits=self._fault.subject.limits)
        except (IRError, ChildError) as error:
            log.info("%s failed in the step '%s': %s", function.__name__, self._step, getattr(error, "stderr", error))
            return None

    def _opt(self) -> Opt | None:
        """The opt that is the first to read a text, if one is."""
        subject = self._fault.subject
        if subject.implementation.traits.is_toolchain:
            return Opt(subject.implementation, subject.limits)
        return Opt(subject.reference, subject.limits) if subject.reference and self._optimises_first else None

    @property
    def _optimises_first(self) -> bool:
        return pipelines.optimises_first(self._fault.subject.passes)

    def _respell(self) -> None:
        """The result is for the failing version's own opt, so it has to be in that version's IR."""
        self._step = "spelling"
        opt = self._opt()
        version = (opt or self._fault.subject).implementation.spelling
        ways = (True, False) if "i8*" in self._best.text else (False,)
        respell = partial(self._call, candidates.respelt, self._best.text, version)
        self._take_first([partial(respell, way) for way in ways], is_safe=True)

    def _optimise(self) -> None:
        """Starts from what coro-split gets, if that fails too: all that the pipeline inlines is then gone at once."""
        opt = self._opt()
        if opt and self._optimises_first:
            self._step = "optimising"
            if captured := capture(opt, self._best.text, self._fault.subject.passes):
                self._take_first([partial(self._call, candidates.checked, captured.text)], is_safe=False)
                self._take_all(steps.ISOLATING[:-1])

    def _take_all(self, some: Iterable[ReductionStep]) -> bool:
        """Whether any of the steps got somewhere."""
        before = self._best
        for step in some:
            if self._exhausted.get(step) is not self._best:
                self._take(step)
        return self._best is not before

    def _take(self, step: ReductionStep) -> None:
        """Works from the end, so that uses go before definitions and the edits yet to be tried keep their places."""
        self._step = step.name
        before = self._best
        size = end = count = self._count(step)
        while count:
            chunks = [(max(stop - size, 0), stop) for stop in range(end, 0, -size)]
            edit = partial(self._call, candidates.edited, self._best.text, step.name)
            taken = self._take_first((partial(edit, *chunk) for chunk in chunks), is_safe=step.is_safe)
            if taken is not None:
                count = self._count(step)
                end = min(chunks[taken][0], count)
            elif size > 1:
                size, end = min((size + 1) // 2, count), count
            else:
                break
        if self._best is before:
            self._exhausted[step] = before

    def _count(self, step: ReductionStep) -> int:
        return self._call(candidates.count_edits, self._best.text, step.name) or 0

    def _take_first(self, makers: Iterable[Maker], *, is_safe: bool) -> int | None:
        """Makes the first candidate that holds the best, and returns its position."""
        waiting = enumerate(makers)
        running: deque[tuple[int, Future[Candidate | None]]] = deque()
        while True:
            for position, make in islice(waiting, self._jobs - len(running)):
                running.append((position, self._pool.submit(self._try, make, self._best, is_safe)))
            if not running:
                return None
            position, trial = running.popleft()
            candidate = trial.result()
            self._trials += 1
            if candidate:
                self._verdicts[_digest(self._best)] = False
                self._best = candidate
            self._report(self._progress())
            if candidate:
                return position

    def _try(self, make: Maker, base: Candidate, is_safe: bool) -> Candidate | None:
        """Runs in the pool, and gives up as soon as another candidate has been taken."""
        candidate = make()
        if candidate is None or candidate.text == base.text or candidate.adds_findings_to(base):
            return None
        digest = _digest(candidate)
        if digest not in self._verdicts and base is self._best:
            self._verdicts.setdefault(digest, self._fault.is_shown_by(candidate.text))
        if base is not self._best or not self._verdicts[digest]:
            return None
        return candidate if is_safe or self._is_as_sound(candidate, base) else None

    def _is_as_sound(self, candidate: Candidate, base: Candidate) -> bool:
        found = self._objections_to(candidate)
        return not found or found <= self._objections_to(base)

    def _objections_to(self, candidate: Candidate) -> set[str]:
        digest = _digest(candidate)
        if digest not in self._objections:
            with_splitter = not self._fault.subject.implementation.traits.is_ours
            found = self._call(candidates.objections, candidate.text, with_splitter, self._fault.is_miscompile)
            objections = {"it cannot be judged"} if found is None else set(found)
            if self._witness and not (seen := self._witness.run(candidate.text, with_oracle=True)).is_right:
                objections.add(f"the witness is not shown to be right: {seen.outcome}")
            self._objections[digest] = objections
        return self._objections[digest]


def _digest(candidate: Candidate) -> bytes:
    return hashlib.sha256(candidate.text.encode()).digest()
