"""Chooses the runs, and weighs them up into a verdict."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from splitter.ir.errors import IRError
from splitter.ir.layout import DataLayout
from splitter.ir.module import Module

from .counterexamples import actual_behaviour, different
from .driving import MAIN, Plan
from .exploring import Explorer
from .interpreter.halts import Fault, Halt, Kind, NotModelled, OutOfSteps
from .interpreter.promises import unchecked
from .subjects import Subject, read_subject
from .trial import Run, Trial
from .verdicts import Verdict
from .world.trace import Trace

#: Budgets, in instructions of the input. Work is bounded by steps and not by time, so that verdicts repeat.
STEPS_FOR_MAIN, _EXTENSIONS_FOR_MAIN = 300_000, 12
STEPS_FOR_ONE_RUN, _EXTENSIONS_FOR_FIRST_RUN = 50_000, 4
STEPS_FOR_ALL_RUNS = 300_000
#: What setting up a run costs.
STEPS_PER_RUN = 300
#: How many seeds in a row may reach nothing new: if `main` has vouched for the module, and if it has not.
_LITTLE_PATIENCE, _PATIENCE = 1, 6
_MOST_REASONS = 12
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def rarely_collecting() -> Iterator[None]:
    """A run keeps every object that it has made, so Python's collector would spend half the time finding nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def check(before: str, after: str, optimised: bool | None = None) -> Verdict:
    """Whether `after` behaves like `before`. Both may be in any dialect; lines refer to the texts as given.

    `optimised` says whether passes other than the coroutine passes have run between the two.
    Raises IRError if one of them is not a module at all.
    """
    original, output = read_subject(before), read_subject(after)
    if optimised is not None:
        original, output = replace(original, is_optimised=False), replace(output, is_optimised=optimised)
    return compare(original, output)


@rarely_collecting()
def compare(before: Subject, after: Subject) -> Verdict:
    verdicts = []
    for layout in _layouts(after.module):
        try:
            verdict = _Hearing(Trial(before, after, layout)).verdict()
        except NotModelled as gap:
            verdict = Verdict("inconclusive", f"The oracle does not model {gap.detail}.")
        except IRError as error:
            verdict = Verdict("inconclusive", f"A function cannot be read: {error}.")
        if verdict.verdict != "different":
            return verdict
        verdicts.append(verdict)
    return verdicts[0]


def _layouts(output: Module) -> Iterator[DataLayout]:
    """The text does not say which LLVM made it, and older ones do not infer a data layout from the triple."""
    yield output.layout
    if output.triple and not output.written_layout:
        yield DataLayout()


class _Hearing:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.runs = 0
        self.reasons: dict[str, None] = {}
        #: Reasons that rule out `same`, whatever else has agreed.
        self.objections = unchecked(trial.output, trial.is_optimised)
        self.explorers: list[Explorer] = []

    def verdict(self) -> Verdict:
        trial, main = self.trial, self.trial.input.module.function(MAIN)
        first = None
        if main is not None and not main.is_declaration and trial.can_call(main):
            first = trial.run(Plan(main), STEPS_FOR_MAIN, _EXTENSIONS_FOR_MAIN)
            if first.differs and not first.excuse:
                return different(trial, first)
        is_vouched_for = first is not None and first.halt is None and first.trace.trouble is None
        patience = _LITTLE_PATIENCE if is_vouched_for else _PATIENCE
        self.explorers = [Explorer(each, patience, trial.is_optimised) for each in trial.input.coroutines.values()]
        if first is not None:
            reason = self._note(first)
            if first.halt is not None or isinstance(first.trace.trouble, Fault):
                self.objections.append(reason)
        drivable = [explorer for explorer in self.explorers if trial.can_call(explorer.function)]
        steps_left = STEPS_FOR_ALL_RUNS
        for position, explorer in enumerate(drivable):
            share = steps_left // (len(drivable) - position)
            outcome, used = self._explore(explorer, share)
            if isinstance(outcome, Run):
                return replace(different(trial, outcome), runs=self.runs)
            steps_left -= min(used, share)
            if outcome and not is_vouched_for:
                self.objections.append(outcome)
        return self._conclusion(is_vouched_for or bool(drivable), first)

    def _explore(self, explorer: Explorer, budget: int) -> tuple[Run | str, int]:
        """Gives a run that differs, or why the coroutine is not confirmed, or nothing; and the steps that it took."""
        used, is_confirmed, obstacle = 0, False, ""
        while (not used or used < budget) and (plan := explorer.next_plan()):
            run = self.trial.run(plan, STEPS_FOR_ONE_RUN, _EXTENSIONS_FOR_FIRST_RUN * (not used))
            if run.differs and not run.excuse:
                return run, used
            used += run.trace.steps + STEPS_PER_RUN
            reason = self._note(run)
            explorer.branch_from(plan, run.trace)
            if explorer.is_plain(plan):
                is_confirmed |= run.halt is None and _has_run_its_course(run.trace)
                obstacle = obstacle or reason
        return "" if is_confirmed else obstacle, used

    def _note(self, run: Run) -> str:
        """Counts a run that shows no fault of the output. Returns why it says less than it might, if it does."""
        trace, reason = run.trace, ""
        if run.halt is None:
            self.runs += bool(trace.actions)
            entered = {name for _, name in trace.history} | {run.plan.function.ref}
            for explorer in self.explorers:
                if explorer.function.ref in entered:
                    explorer.count(trace)
        if run.stale is not None:
            self.objections.append(
                f"An unknown function may have kept the address of {run.stale.allocation} from before coro.begin, "
                "and no splitter can update that."
            )
        if run.excuse:
            behaviour = actual_behaviour(self.trial, run)
            reason = f"On {trace.entry} the output differs (it {behaviour}), but that proves nothing: {run.excuse}."
            self.objections.append(reason)
        elif run.halt is not None:
            reason = f"The oracle does not model {run.halt.detail}{_at(run.halt, 'output')}."
        elif trace.trouble is not None and not is_own_doing(run.plan, trace):
            reason = trouble_of(trace)
        if reason:
            self.reasons[reason] = None
        return reason

    def _conclusion(self, has_run: bool, first: Run | None) -> Verdict:
        coverage = tuple(explorer.coverage() for explorer in self.explorers)
        reasons = tuple(dict.fromkeys([*self.objections, *self.reasons]))[:_MOST_REASONS]
        suspends = f"{sum(each.suspends_reached for each in coverage)} of {sum(each.suspends for each in coverage)}"
        blocks = sum(each.blocks_reached for each in coverage)
        if self.objections or not has_run or (coverage and not blocks):
            message = next(iter(reasons), "There is nothing to run: no main, and no coroutine that both modules have.")
            return Verdict("inconclusive", message, runs=self.runs, coverage=coverage, reasons=reasons)
        message = f"The same on {self.runs} run{'s' * (self.runs != 1)}"
        if first is not None:
            message += " (main to its end)" if first.trace.trouble is None else " (main only in part)"
        if coverage:
            all_blocks = sum(each.blocks for each in coverage)
            message += f", which reach {suspends} suspend points and {blocks} of {all_blocks} blocks"
        return Verdict("same", message + ".", runs=self.runs, coverage=coverage, reasons=reasons)


def _has_run_its_course(trace: Trace) -> bool:
    """Reaching `unreachable` after a resume only shows that the coroutine is not meant to be resumed there."""
    trouble = trace.trouble
    if isinstance(trouble, Fault):
        return trouble.kind is Kind.UNREACHABLE and bool(trace.actions)
    return trouble is None or (isinstance(trouble, OutOfSteps) and bool(trace.events))


def is_own_doing(plan: Plan, trace: Trace) -> bool:
    """Whether the run ended because the oracle threw where a caller had promised that nothing would."""
    return plan.throw_at is not None and isinstance(trace.trouble, Fault) and trace.trouble.kind is Kind.NOUNWIND


def trouble_of(trace: Trace) -> str:
    trouble = trace.trouble
    assert trouble is not None
    if isinstance(trouble, Fault):
        return f"The input has undefined behaviour on {trace.entry}: it {trouble.detail}{_at(trouble, 'input')}."
    if isinstance(trouble, OutOfSteps):
        return f"{trace.entry} was stopped after {trace.steps:,} steps."
    return f"The oracle does not model {trouble.detail}{_at(trouble, 'input')}."


def _at(halt: Halt, side: str) -> str:
    return f" (line {halt.line} of the {side})" if halt.line else ""
