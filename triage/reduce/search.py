"""Finds which of each step's edits of IR keep the fault: all at once if it can, else halves, quarters and so on."""

from collections.abc import Callable, Iterable
from functools import partial

from triage.judging import Subject
from triage.running import pipelines
from triage.running.capture import capture
from triage.running.implementations.opt import Opt

from . import candidates, steps
from .candidates import Candidate
from .fault import KeptFault
from .steps import ReductionStep
from .trials import Progress, Search, digest_of

Maker = Callable[[], Candidate | None]


class ModuleSearch(Search[Candidate]):
    def __init__(self, fault: KeptFault, text: str, jobs: int | None, report: Callable[[Progress], None]) -> None:
        super().__init__(Candidate(text, None), fault.subject.limits, jobs, report)
        self._fault = fault
        #: A version that gets the case right. A miscompile's signature is a symptom, which an older bug may share.
        self._witness: Subject | None = None
        self._objections: dict[bytes, set[str]] = {}
        #: For each step, the last best that it found nothing to do to.
        self._exhausted: dict[ReductionStep, Candidate] = {}

    def _take_steps(self) -> None:
        self._step = "checking"
        self._best = self._call(candidates.checked, self._best.text) or self._best
        self._respell()
        self._take_all(steps.ISOLATING[:-1])
        if self._fault.is_miscompile:
            self._witness = self._fault.subject.nearest_that_is_right(self._best.text)
        self._optimise()
        self._take_all(steps.ISOLATING[-1:])
        while self._take_all(steps.SHRINKING):
            pass
        self._take_all(steps.POLISHING)

    def _progress(self) -> Progress:
        return Progress(self._best.text, self._fault.signature, self._step, self._trials, self._fault.stage)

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
        self._try_each([partial(respell, way) for way in ways], is_safe=True)

    def _optimise(self) -> None:
        """Starts from what coro-split gets, if that fails too: all that the pipeline inlines is then gone at once."""
        opt = self._opt()
        if opt and self._optimises_first:
            self._step = "optimising"
            if captured := capture(opt, self._best.text, self._fault.subject.passes):
                self._try_each([partial(self._call, candidates.checked, captured.text)], is_safe=False)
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
            taken = self._try_each((partial(edit, *chunk) for chunk in chunks), is_safe=step.is_safe)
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

    def _try_each(self, makers: Iterable[Maker], *, is_safe: bool) -> int | None:
        """A text that has been the best counts as a failure, so the search never goes in a circle."""
        self._verdicts[digest_of(self._best.text)] = False
        return self._take_first(partial(self._try, make, self._best, is_safe) for make in makers)

    def _try(self, make: Maker, base: Candidate, is_safe: bool) -> Candidate | None:
        """Runs in the pool, and gives up as soon as another candidate has been taken."""
        candidate = make()
        if candidate is None or candidate.adds_findings_to(base):
            return None
        digest = digest_of(candidate.text)
        if digest not in self._verdicts and base is self._best:
            self._verdicts.setdefault(digest, self._fault.is_shown_by(candidate.text))
        if base is not self._best or not self._verdicts[digest]:
            return None
        return candidate if is_safe or self._is_as_sound(candidate, base) else None

    def _is_as_sound(self, candidate: Candidate, base: Candidate) -> bool:
        found = self._objections_to(candidate)
        return not found or found <= self._objections_to(base)

    def _objections_to(self, candidate: Candidate) -> set[str]:
        digest = digest_of(candidate.text)
        if digest not in self._objections:
            with_splitter = not self._fault.subject.implementation.traits.is_ours
            found = self._call(candidates.objections, candidate.text, with_splitter, self._fault.is_miscompile)
            objections = {"it cannot be judged"} if found is None else set(found)
            if self._witness and not (seen := self._witness.run(candidate.text, with_oracle=True)).is_right:
                objections.add(f"the witness is not shown to be right: {seen.outcome}")
            self._objections[digest] = objections
        return self._objections[digest]
