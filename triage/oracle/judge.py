"""Chooses the runs, and weighs them up into a verdict."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.ir.layout import DataLayout
from splitter.ir.module import Module
from triage.sandbox.limits import DEFAULT_LIMITS
from triage.sentences import counted

from .behaviour import traces
from .counterexamples import actual_behaviour, different
from .exploring import Explorer
from .interpreter.halts import Deadlock, Halt, NotModelled, OutOfSteps, UndefinedBehaviour, UndefinedKind
from .interpreter.promises.added import unchecked
from .interpreter.scheduling import EAGER, SCHEDULES
from .reading import changes_ordinary_code, read_module
from .registered_tests import has_run_all, meets_only_framework, with_main
from .trial import AFTER_FREEING, ON_SCHEDULE, PairedRun, Trial
from .verdicts import Gap, Verdict
from .world.trace import Plan, Trace

#: Budgets, in instructions of the input. Work is bounded by steps and not by time, so that verdicts repeat.
STEPS_FOR_MAIN = DEFAULT_LIMITS.oracle_steps
_MOST_SCHEDULES, _STEPS_FOR_SCHEDULES = 4, 600_000
STEPS_FOR_ONE_RUN, _EXTENSIONS_FOR_FIRST_RUN = 50_000, 4
STEPS_FOR_ALL_RUNS = 300_000
#: Once `main` has vouched for the module, they only add destroys and exceptions that the program does not have.
_STEPS_BESIDE_MAIN = 150_000
#: What setting up a run costs.
STEPS_PER_RUN = 300
#: How many seeds in a row may reach nothing new: if `main` has vouched for the module, and if it has not.
_LITTLE_PATIENCE, _PATIENCE = 1, 6
_MOST_REASONS = 12
#: Inline code relies on what these do to their objects, so made-up values there are no fault of the program.
_OF_THE_CXX_LIBRARY = re.compile(r"@_Z(N[KRO]*)?S[tiod]")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def rarely_collecting() -> Iterator[None]:
    """A run keeps every object that it has made, so Python's collector would spend half the time finding nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(max(_OBJECTS_BETWEEN_COLLECTIONS, usual[0]), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Reason(NamedTuple):
    """Why some of the behaviour could not be judged."""

    gap: Gap
    sentence: str


def check(
    before: str,
    after: str,
    optimised: bool | None = None,
    steps: int = STEPS_FOR_MAIN,
    progress: Callable[[str], None] | None = None,
) -> Verdict:
    """Whether `after` behaves like `before`. Both may be in any version's spelling; lines refer to the texts as given.

    `optimised` says whether passes other than the coroutine passes have run between the two. Left out, it is told
    from the two modules. `steps` is the budget of `main`, and `progress` is told how far a long run has come.
    Raises IRError if one of the texts is not a module at all.
    """
    return compare(read_module(before), read_module(after), optimised, steps, progress)


@rarely_collecting()
def compare(
    before: Module, after: Module, optimised: bool | None, steps: int, progress: Callable[[str], None] | None
) -> Verdict:
    before, after, tests = with_main(before, after)
    verdicts = []
    for layout in _layouts(after):
        try:
            trial = Trial(before, after, layout, optimised)
            verdict = _Tally(trial, steps, progress, tests).verdict()
            is_in_doubt = verdict.verdict == "different" and optimised is None and not trial.is_optimised
            if is_in_doubt and changes_ordinary_code(before, after):
                verdict = _Tally(Trial(before, after, layout, is_optimised=True), steps, progress, tests).verdict()
        except NotModelled as gap:
            verdict = Verdict("inconclusive", f"The oracle does not model {gap.detail}.", gap=Gap.NOT_MODELLED)
        except IRError as error:
            verdict = Verdict("inconclusive", f"A function cannot be read: {error}.", gap=Gap.NOT_MODELLED)
        if verdict.verdict != "different":
            return verdict
        verdicts.append(verdict)
    return verdicts[0]


def _layouts(output: Module) -> Iterator[DataLayout]:
    """The text does not say which LLVM made it, and older ones do not infer a data layout from the triple."""
    yield output.layout
    if output.triple and not output.written_layout:
        yield DataLayout()


class _Tally:
    """Makes the runs, and keeps count of what they have shown and what they have left open."""

    def __init__(self, trial: Trial, steps_for_main: int, progress: Callable[[str], None] | None, tests: int) -> None:
        self.trial = trial
        #: How many `main` runs, if it is the oracle's own.
        self._tests = tests
        self._steps_for_main = steps_for_main
        if progress:
            trial.report_to(progress)
        self.runs = 0
        self.reasons: list[Reason] = []
        #: Reasons that rule out `same`, whatever else has agreed.
        self.objections = [Reason(Gap.UNCHECKED_PROMISE, each) for each in unchecked(trial.output, trial.is_optimised)]
        self.explorers: list[Explorer] = []

    def verdict(self) -> Verdict:
        trial, mains = self.trial, []
        for run in self._runs_of_main():
            if run.differs and not run.freedom:
                return different(trial, run)
            mains.append(run)
        first = next((run for run in mains if run.freedom != ON_SCHEDULE), mains[0] if mains else None)
        is_vouched_for = first is not None and _vouches(first, bool(self._tests))
        patience = _LITTLE_PATIENCE if is_vouched_for else _PATIENCE
        self.explorers = [
            Explorer(function, trial.input, patience, trial.is_optimised)
            for function in trial.input.coroutines.values()
        ]
        # A schedule that the two modules did not keep alike says nothing, as long as there is one that they did.
        noted = [self._note(run) for run in mains if run is first or run.freedom != ON_SCHEDULE]
        main_reason = next(filter(None, noted), None)
        drivable = [explorer for explorer in self.explorers if trial.can_call(explorer.function)]
        steps_left = _STEPS_BESIDE_MAIN if is_vouched_for else STEPS_FOR_ALL_RUNS
        resumed_by_main = first.trace.continued if first else set()
        for position, explorer in enumerate(drivable):
            share = steps_left // (len(drivable) - position)
            outcome, used = self._explore(explorer, share, is_vouched_for)
            if isinstance(outcome, PairedRun):
                return replace(different(trial, outcome), runs=self.runs)
            steps_left -= min(used, share)
            if outcome and not is_vouched_for and explorer.function.ref not in resumed_by_main:
                self.objections.append(outcome)
        if first is None and not drivable:
            sentence = "There is nothing to run: no main, and no coroutine that both modules have. Add a main."
            self.objections.append(Reason(Gap.NOTHING_TO_RUN, sentence))
        for explorer in self.explorers:
            (self.reasons if is_vouched_for else self.objections).extend(_shortfalls(explorer))
        # A main that is cut short does no harm if the driven runs make up for it.
        if main_reason and (self.objections or not drivable or main_reason.gap is Gap.UNDEFINED_INPUT):
            self.objections.insert(0, main_reason)
        return replace(self._conclusion(first), behaviour="" if self._tests else _label(mains))

    def _runs_of_main(self) -> Iterator[PairedRun]:
        """If it has threads, it runs on several schedules, and on the first two however long it is."""
        main = self.trial.input.main
        if main is None or not self.trial.can_call(main):
            return
        steps = 0
        for schedule in SCHEDULES[:_MOST_SCHEDULES]:
            run = self.trial.run(Plan(main), self._steps_for_main - steps, schedule=schedule)
            yield run
            steps += run.trace.steps
            allowed = self._steps_for_main if schedule == EAGER else min(self._steps_for_main, _STEPS_FOR_SCHEDULES)
            if not run.trace.switches or run.trace.trouble or steps + run.trace.steps > allowed:
                return

    def _explore(self, explorer: Explorer, budget: int, is_vouched_for: bool) -> tuple[PairedRun | Reason | None, int]:
        """Gives a run that differs, or why the coroutine is not confirmed, or nothing; and the steps that it took."""
        used, is_confirmed, obstacle = 0, False, None
        while (not used or used < budget) and (plan := explorer.next_plan()):
            steps = STEPS_FOR_ONE_RUN // 4 if is_vouched_for else STEPS_FOR_ONE_RUN
            run = self.trial.run(plan, steps, _EXTENSIONS_FOR_FIRST_RUN * (not used))
            if run.differs and not run.freedom:
                return run, used
            used += run.trace.steps + STEPS_PER_RUN
            reason = self._note(run)
            explorer.branch_from(run.trace)
            if explorer.is_plain(plan):
                is_confirmed |= run.halt is None and bool(run.trace.actions) and _has_run_its_course(run.trace)
                obstacle = obstacle or reason
        return None if is_confirmed else obstacle, used

    def _note(self, run: PairedRun) -> Reason | None:
        """Counts a run that shows no fault of the output. Returns why it says less than it might, if it does."""
        trace, reason = run.trace, None
        if run.halt is None:
            self.runs += bool(trace.actions)
            entered = {name for _, name in trace.history} | {run.plan.function.ref}
            for explorer in self.explorers:
                if explorer.function.ref in entered:
                    explorer.count(trace)
        if run.stale is not None:
            sentence = (
                f"An unknown function may have kept the address of {run.stale.allocation} from before coro.begin, "
                "and no splitter can update that."
            )
            self.objections.append(Reason(Gap.EARLY_ADDRESS, sentence))
        if run.freedom:
            behaviour = actual_behaviour(self.trial, run)
            sentence = f"On {trace.entry} the output differs (it {behaviour}), but that proves nothing: {run.freedom}."
            (self.reasons if _fails_to_start(run) else self.objections).append(reason := Reason(Gap.FREEDOM, sentence))
        elif run.halt is not None:
            sentence = f"The oracle does not model {run.halt.detail}{_at(run.halt, 'output')}."
            self.objections.append(reason := Reason(Gap.NOT_MODELLED, sentence))
        elif trace.trouble is not None and not is_own_doing(trace):
            self.reasons.append(reason := trouble_of(trace))
        return reason

    def _conclusion(self, main: PairedRun | None) -> Verdict:
        coverage = tuple(explorer.coverage() for explorer in self.explorers)
        reasons = tuple(dict.fromkeys(reason.sentence for reason in self.objections + self.reasons))[:_MOST_REASONS]
        if self.objections:
            gap, message = self.objections[0]
            return Verdict("inconclusive", message, runs=self.runs, coverage=coverage, reasons=reasons, gap=gap)
        message = f"The same on {counted(self.runs, 'run')}"
        if main is not None and self._tests:
            how_far = "run to the end" if has_run_all(main.trace) else "stopped before the end"
            message += f" ({counted(self._tests, 'registered test')}, {how_far})"
        elif main is not None:
            message += " (main until it was stopped)" if main.trace.trouble else " (main to its end)"
        if coverage:
            suspends = f"{sum(each.suspends_reached for each in coverage)} of {sum(each.suspends for each in coverage)}"
            blocks = f"{sum(each.blocks_reached for each in coverage)} of {sum(each.blocks for each in coverage)}"
            reach = "reaches" if self.runs == 1 else "reach"
            message += f", which {reach} {suspends} suspend points and {blocks} blocks"
        return Verdict("same", message + ".", runs=self.runs, coverage=coverage, reasons=reasons)


def _vouches(main: PairedRun, runs_tests: bool) -> bool:
    """Whether `main` has run to its end on modelled ground, and so shows all that the program does."""
    trace = main.trace
    if main.halt is not None or trace.trouble is not None or not trace.coroutines:
        return False
    if runs_tests:
        return has_run_all(trace) and meets_only_framework(trace)
    return not trace.has_made_up_values and not trace.unknown_callees


def _fails_to_start(run: PairedRun) -> bool:
    """Whether a driven ramp threw, where clang's cleanup frees the frame and then reads the exception from a local.
    Made-up arguments easily lead there. Like other undefined behaviour, it only spoils that run."""
    is_driven = not run.plan.runs_main and len(run.trace.actions) == 1
    return run.freedom == AFTER_FREEING and is_driven and run.trace.events[-1].kind == "throw"


def _label(mains: list[PairedRun]) -> str:
    """What threads do is known only if other schedules give the same."""
    labels = {traces.label(run.trace) for run in mains}
    return labels.pop() if len(labels) == 1 and (len(mains) > 1 or not mains[0].trace.switches) else ""


def _shortfalls(explorer: Explorer) -> Iterator[Reason]:
    name = explorer.function.ref
    if not explorer.coverage().blocks_reached:
        yield Reason(Gap.NOTHING_TO_RUN, f"No run has started {name}. Add a main that calls it.")
    elif unreached := explorer.unreached_suspends():
        yield Reason(
            Gap.SUSPEND_NOT_REACHED,
            f"No run has reached the suspend of {name} on line {unreached[0].line} of the input. "
            "Add a main that leads there, with values of its own and in few steps.",
        )
    elif explorer.is_never_resumed:
        yield Reason(
            Gap.NEVER_RESUMED,
            f"No run could resume {name}. Give its handle to the caller, or add a main that resumes it.",
        )


def _has_run_its_course(trace: Trace) -> bool:
    """Reaching `unreachable` after a resume only shows that the coroutine is not meant to be resumed there."""
    trouble = trace.trouble
    if isinstance(trouble, UndefinedBehaviour):
        return trouble.kind is UndefinedKind.UNREACHABLE
    return trouble is None or (isinstance(trouble, OutOfSteps) and len(trace.events) > 1)


def is_own_doing(trace: Trace) -> bool:
    """Whether the run ended because the oracle threw, or called back, where the input counts on that not happening."""
    if not isinstance(trace.trouble, UndefinedBehaviour):
        return False
    has_thrown_in_vain = trace.plan.throw_at is not None and trace.trouble.kind is UndefinedKind.NOUNWIND
    return has_thrown_in_vain or trace.plan.hand_over is not None


def trouble_of(trace: Trace) -> Reason:
    trouble, entry = trace.trouble, trace.entry
    assert trouble is not None
    if isinstance(trouble, UndefinedBehaviour):
        if trace.plan.runs_main and (unknown := next(filter(_OF_THE_CXX_LIBRARY.match, trace.unknown_callees), None)):
            sentence = f"The oracle does not model {unknown}, and main goes astray after it{_at(trouble, 'input')}."
            return Reason(Gap.NOT_MODELLED, sentence)
        sentence = f"The input has undefined behaviour on {entry}: it {trouble.detail}{_at(trouble, 'input')}."
        return Reason(Gap.UNDEFINED_INPUT, sentence)
    if isinstance(trouble, OutOfSteps):
        advice = "Make its loops shorter"
        if trace.plan.runs_main:
            advice += ", or raise COROTRIAGE_ORACLE_STEPS"
        return Reason(Gap.OUT_OF_STEPS, f"{entry} was stopped after {trace.steps:,} steps. {advice}.")
    if isinstance(trouble, Deadlock):
        return Reason(Gap.DEADLOCK, f"On {entry} the input {trouble.detail}{_at(trouble, 'input')}.")
    return Reason(Gap.NOT_MODELLED, f"The oracle does not model {trouble.detail}{_at(trouble, 'input')}.")


def _at(halt: Halt, side: str) -> str:
    return f" (line {halt.line} of the {side})" if halt.line else ""
