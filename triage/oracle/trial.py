"""Two modules on trial: makes one run on both, and looks for a freedom that accounts for a difference.

A freedom is something that the input leaves open, so that an output which differs in it is just as right.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from splitter.ir.function import Function
from splitter.ir.layout import DataLayout
from splitter.ir.module import Module
from splitter.ir.names import bare
from triage.outputs.coroutines import SplitCoroutine, split_coroutines

from .driving import record, replay
from .frames import async_records, frame_facts
from .interpreter.addresses import AddressSpace, Placement
from .interpreter.freedoms import PEDANTIC, Leeway, leeways
from .interpreter.halts import BrokenPromise, Halt, NotModelled, OutOfSteps, UndefinedBehaviour, UndefinedKind
from .interpreter.machine import Machine
from .interpreter.memory import Allocation, Storage
from .interpreter.processor import Conditions, FrameFacts
from .interpreter.program import LOCAL_LINKAGES, Program
from .interpreter.scheduling import EAGER, SCHEDULES
from .reading import has_met_optimiser
from .steering import WatchingMachine
from .world.effects import has_any
from .world.replaying import Aspect, Divergence
from .world.trace import Event, Plan, Sight, Trace

#: The output's first budget, from the steps of the input.
_SLOWDOWN, _HEAD_START = 20, 50_000
#: How many steps of the input an optimiser is taken to turn into one, at most.
_SPEED_UP = 20
_MOST_OUTPUT_STEPS = 6_000_000
_MOST_ELISION_TRIES = 16
_LONG_RUN = 200_000
#: Apart from new and delete, which are modelled, LLVM knows no function of the C++ library.
_MANGLED = ("@_Z", '@"?')
_ALLOCATORS = ("@_Znw", "@_Zna", "@_Zdl", "@_Zda")
_JUNK = (0x55, 0x00, 0xFF)
_TAIL_CALL_TARGETS = ("x86_64", "amd64", "i386", "i686", "aarch64", "arm64", "riscv")
AFTER_FREEING = "the input uses a local of a coroutine after freeing its frame"
ON_SCHEDULE = "what the input does depends on the order in which its threads run"


@dataclass(frozen=True)
class PairedRun:
    """One plan on both modules. `halt` is what stopped the output, after `position` events that agreed."""

    conditions: Conditions
    trace: Trace
    position: int = 0
    halt: Halt | None = None
    #: The function and line of the innermost call that a part of a coroutine was making when the output stopped.
    within: tuple[str, int] = ("", 0)
    stale: Sight | None = None
    #: Why a difference does not count against the output.
    freedom: str = ""
    #: The threads that had a turn on the output, in order.
    switches: tuple[int, ...] = ()
    output_steps: int = 0
    #: Whether a false promise has made a value of the output poison.
    has_broken_promise: bool = False

    @property
    def plan(self) -> Plan:
        return self.trace.plan

    @property
    def event(self) -> Event | None:
        """The input's, at which the output stopped."""
        return self.trace.events[self.position] if self.position < len(self.trace.events) else None

    @property
    def divergence(self) -> Divergence | None:
        return self.halt if isinstance(self.halt, Divergence) else None

    @property
    def fault(self) -> UndefinedBehaviour | None:
        """The output's own, or one that the world has met through a pointer of the output's."""
        fault = self.divergence.fault if self.divergence else self.halt
        return fault if isinstance(fault, UndefinedBehaviour) else None

    @property
    def differs(self) -> bool:
        return self.halt is not None and not isinstance(self.halt, NotModelled)

    @property
    def is_long(self) -> bool:
        """Whether experiments on it are worth making all at once, before they are made one by one."""
        return self.trace.steps > _LONG_RUN

    @property
    def rests_on_undefined(self) -> bool:
        if self.divergence:
            return self.divergence.is_undefined
        return self.fault is not None and self.fault.kind is UndefinedKind.UNDEFINED


class Trial:
    """`is_optimised` says whether other passes than the coroutine passes have run between the two; None if unknown."""

    def __init__(self, before: Module, after: Module, layout: DataLayout, is_optimised: bool | None) -> None:
        self.space = AddressSpace(layout, before)
        self.input = Program(before, layout, self.space, before)
        self.output = Program(after, layout, self.space, before)
        # Whether and when a retcon coroutine allocates is the splitter's choice, so its allocator is no event.
        allocators = self.input.retcon_allocators
        self._input_machine = WatchingMachine(self.input, True, allocators)
        self._output_machine = Machine(self.output, False, allocators)
        self.is_optimised = has_met_optimiser(after) if is_optimised is None else is_optimised
        # An optimiser fits an internal function to the calls that it sees. One that has run before has done so already.
        self._is_specialised = self.is_optimised and bool(is_optimised or not has_met_optimiser(before))
        #: The last run in which all other answers from coro.alloc together have changed nothing.
        self._unmoved: PairedRun | None = None
        self._split = split_coroutines(after)
        self._frames = functools.cache(lambda each: frame_facts(each, self.output, self.split_of(each.ref)))
        self._records = async_records(self.input, self.output)
        self._has_tail_calls = not after.triple or after.triple.startswith(_TAIL_CALL_TARGETS)

    def report_to(self, progress: Callable[[str], None]) -> None:
        self._input_machine.on_progress = lambda steps: progress(f"{steps:,} steps into the input")
        self._output_machine.on_progress = lambda steps: progress(f"{steps:,} steps into the output")

    def split_of(self, coroutine: str) -> SplitCoroutine | None:
        return self._split.get(bare(coroutine))

    def can_call(self, function: Function) -> bool:
        """Whether the output still has the function, fit for any caller."""
        other = self.output.module.function(function.ref)
        if other is None or other.is_declaration or other.header.type != function.header.type:
            return False
        if LOCAL_LINKAGES.isdisjoint(function.header.linkage):
            return True
        # An internal coroutine that nothing calls is dead code: it is not split, and coro-cleanup guts it.
        is_split = bool((split := self.split_of(function.ref)) and split.clones)
        is_whole = is_split or function.ref in self.output.coroutines or "coro.suspend" not in function.source
        return is_whole and not self._is_specialised

    def run(self, plan: Plan, steps: int, extensions: int = 0, schedule: int = EAGER) -> PairedRun:
        run = self.run_without_excuses(plan, steps, extensions, schedule)
        return replace(run, freedom=next(self._freedoms(run), "")) if run.differs else run

    def run_without_excuses(self, plan: Plan, steps: int, extensions: int = 0, schedule: int = EAGER) -> PairedRun:
        """It does not look for a freedom, which takes several more runs."""
        conditions = Conditions(steps, extensions, frames=self._frames, initializers=self._records, schedule=schedule)
        run = self._attempt(plan, conditions)
        return self._with_matching_elision(run) if run.differs else run

    def _attempt(self, plan: Plan, conditions: Conditions) -> PairedRun:
        run = PairedRun(conditions, record(self._input_machine, plan, conditions, self.is_optimised))
        if plan.changes_globals and any(_is_in_arena(coroutine.host) for coroutine in run.trace.coroutines):
            # The globals may be the allocator's state, and then frames overlap. Only the output would feel that.
            return PairedRun(conditions, Trace(plan, run.trace.outside, steps=run.trace.steps))
        return self._on_output(run) if run.trace.actions else run

    def _on_output(self, run: PairedRun, junk: int | None = None, steps: int = 0) -> PairedRun:
        trace, is_first_try = run.trace, not steps
        steps = steps or min(_SLOWDOWN * trace.steps + _HEAD_START, max(_MOST_OUTPUT_STEPS, 2 * trace.steps))
        conditions = Conditions(
            steps=trace.steps if trace.is_cut_short and len(trace.events) <= 1 else steps,
            placement=Placement.OUTPUT,
            junk=junk,
            schedule=run.conditions.schedule,
            frames=self._frames,
            input_transfers=trace.transfers if self._has_tail_calls else None,
        )
        replayer, halt = replay(self._output_machine, trace, conditions)
        is_past_the_input = trace.is_cut_short and replayer.position == len(trace.events)
        has_lost_tail_call = isinstance(halt, UndefinedBehaviour) and halt.kind is UndefinedKind.LOST_TAIL_CALL
        if is_past_the_input and not has_lost_tail_call:
            halt = None
        elif isinstance(halt, OutOfSteps) and steps < replayer.steps + self._most_steps_to(trace, replayer.position):
            if is_first_try and steps < _MOST_OUTPUT_STEPS:
                return self._on_output(run, junk, min(steps + trace.steps * self._longest_function, _MOST_OUTPUT_STEPS))
            halt = NotModelled("an output that runs for this long")
        elif halt is not None and not halt.function:
            halt.function, halt.line = self._output_machine.position()
        within = self._output_machine.position(self.input.coroutines) if halt else ("", 0)
        switches = tuple(self._output_machine.scheduler.switches)
        return replace(
            run,
            position=replayer.position,
            halt=halt,
            within=within,
            stale=replayer.stale,
            switches=switches,
            output_steps=self._output_machine.steps_taken,
            has_broken_promise=self._output_machine.has_broken_promise,
        )

    @functools.cached_property
    def _longest_function(self) -> int:
        return max(function.source.count("\n") for function in self.output.module.definitions)

    def _most_steps_to(self, trace: Trace, position: int) -> int:
        """From the event before. At worst, a step of the input has become a whole function's worth of reloads."""
        marks = [0, *[event.steps for event in trace.events], trace.steps]
        return (marks[position + 1] - marks[position]) * self._longest_function + _HEAD_START

    def first_change(self, run: PairedRun, **changes: Any) -> int | None:
        """Runs the input against its own trace, with changes to its conditions. The number of the first event that
        changes, if that is no later than the one at which the output differs."""
        position, halt = self._rerun(run, replace(run.conditions, **changes))
        return position if halt is not None else None

    def _rerun(self, run: PairedRun, conditions: Conditions, forgiven: int = 0) -> tuple[int, Halt | None]:
        """If the output faults early in a long run, what the input does much later is no excuse, and is not run."""
        so_far = replace(run.trace, events=run.trace.events[: run.position + 1])
        steps = enough = 2 * run.trace.steps + 1000
        if isinstance(run.halt, UndefinedBehaviour):
            steps = min(enough, _SPEED_UP * run.output_steps + 2 * _LONG_RUN)
        conditions = replace(conditions, steps=steps, extensions=0)
        replayer, halt = replay(self._input_machine, so_far, conditions, forgiven)
        is_unchanged = replayer.position > run.position or (steps < enough and isinstance(halt, OutOfSteps))
        return replayer.position, None if is_unchanged else halt

    def _open_results(self, run: PairedRun) -> Iterator[str]:
        """The freedoms of LLVM and of C that change the event at which the output differs, or the way there."""
        attempts = list(leeways(run.trace.freedoms, self.is_optimised))
        may_be_poison = run.rests_on_undefined and run.has_broken_promise
        if self.is_optimised or isinstance(run.halt, BrokenPromise) or may_be_poison:
            attempts.append(PEDANTIC)
        for leeway in attempts:
            halt = self._change_under(run, leeway)
            if leeway is PEDANTIC and isinstance(halt, UndefinedBehaviour):
                yield f"what the input does depends on {leeway.freedom}: at line {halt.line} it {halt.detail}"
            elif halt is not None:
                yield f"what the input does depends on {leeway.freedom}"

    def _change_under(self, run: PairedRun, leeway: Leeway) -> Halt | None:
        """Values before the event at which the output differs do not count."""
        # Another value in that event is no reason for the output to have a fault in its place.
        forgiven = run.position + (run.divergence is None)
        return self._rerun(run, replace(run.conditions, leeway=leeway), forgiven)[1]

    def _other_elisions(self, run: PairedRun) -> list[frozenset[tuple[str, int]]]:
        chosen, keys = run.conditions.other_elision, run.trace.elidable
        flips = [{key} for key in keys] + [set(keys)] * (len(keys) > 1)
        variants = [chosen ^ flip for flip in flips[-_MOST_ELISION_TRIES:]]
        if (
            variants
            and run.is_long
            and (run is self._unmoved or self.first_change(run, other_elision=variants[-1]) is None)
        ):
            self._unmoved = run
            return []
        return variants

    def _with_matching_elision(self, run: PairedRun) -> PairedRun:
        """The output may elide any allocation, so the input is run again with other answers from coro.alloc."""
        for _ in range(_MOST_ELISION_TRIES):
            variants = [
                each for each in self._other_elisions(run) if self.first_change(run, other_elision=each) is not None
            ]
            attempts = (self._attempt(run.plan, replace(run.conditions, other_elision=each)) for each in variants)
            sound = (other for other in attempts if type(other.trace.trouble) is type(run.trace.trouble))
            better = next((other for other in sound if other.halt is None or other.position > run.position), None)
            if better is None or not better.differs:
                return better or run
            run = better
        return run

    def _freedoms(self, run: PairedRun) -> Iterator[str]:
        """The cheap ones come first."""
        trace, fault = run.trace, run.fault
        kind = fault.kind if fault else None
        for doubt in trace.doubts[: run.event.doubts if run.event else None]:
            if kind in doubt.faults if fault else doubt.changes_events or self.is_optimised:
                yield doubt.sentence
        if fault and kind is UndefinedKind.FREED and (run.position, fault.size) in trace.orphan_uses:
            yield AFTER_FREEING
        if kind is UndefinedKind.LOST_TAIL_CALL:
            return
        if self._rests_on_schedule(run):
            yield ON_SCHEDULE
        if kind is UndefinedKind.DEAD_STACK and not self.is_optimised:
            return
        if self.is_optimised:
            yield from self._optimiser_freedoms(run)
        yield from self._open_results(run)
        for placement in (Placement.REVERSED, Placement.SHIFTED):
            if self.first_change(run, placement=placement) is not None:
                yield "what the input does depends on the addresses of its objects"
        guessed = any(not self._frames(coroutine.code.function).is_certain for coroutine in trace.coroutines)
        if guessed and self.first_change(run, frames=self._other_frames) == run.position:
            yield "what the input does depends on coro.size or coro.align, whose values in the output are unclear"
        if run.rests_on_undefined and not any(self._on_output(run, junk).differs for junk in _JUNK):
            yield "the output uses uninitialised memory, but no contents that were tried change what it does"

    def _rests_on_schedule(self, run: PairedRun) -> bool:
        """Other schedules excuse nothing if the threads took the same turns on both modules. But an optimiser may
        move a racing access into another turn, and so change what is seen."""
        turns, events = run.trace.switches, run.trace.events
        if not turns and not run.switches:
            return False
        if run.divergence:
            is_in_step = not self.is_optimised and run.switches == turns[: events[run.position].switches]
        else:
            is_in_step = isinstance(run.halt, UndefinedBehaviour) and run.switches == turns[: len(run.switches)]
        others = (other for other in SCHEDULES if other != run.conditions.schedule)
        return not is_in_step and any(self.first_change(run, schedule=other) is not None for other in others)

    def _other_frames(self, function: Function) -> FrameFacts:
        facts = self._frames(function)
        return facts if facts.is_certain else replace(facts, size=facts.size + 1024, align=2 * (facts.align or 16))

    def _optimiser_freedoms(self, run: PairedRun) -> Iterator[str]:
        called = {event.subject for event in run.trace.events[: run.position + 1] if event.kind == "call"}
        called.update(run.trace.readings)
        if run.divergence and run.divergence.actual.kind == "call":
            called.add(run.divergence.actual.subject)
        # A pipeline marks the C functions that LLVM knows as nofree. A single pass does not, so any call may be one.
        is_other_event = run.divergence and run.divergence.aspect is Aspect.OTHER_EVENT
        is_unmarked = is_other_event and not has_met_optimiser(self.output.module)
        skipped = run.event.subject if run.event and is_unmarked else None
        for ref in sorted(name for name in called if name[0] == "@"):
            declared, declaration = self.input.module.function(ref), self.output.module.function(ref)
            if ref.startswith(_ALLOCATORS) or (declared and has_any(declared.attributes, ("allockind",))):
                yield f"the optimiser may remove calls of the allocation function {ref}"
            if ref.startswith(_MANGLED):
                continue
            if declaration is None or declared is None or ref == skipped or "nofree" in declaration.attributes:
                yield f"the optimiser may know what {ref} does, and the oracle does not"
        if isinstance(run.halt, OutOfSteps):
            yield "the optimiser may have moved a long computation"
        for ref in self.input.retcon_allocators:
            if (allocator := self.input.function(ref)) and "store " in allocator.source:
                yield f"the optimiser may have inlined the retcon allocator {ref}"
        for ref in ("@_Znwm", "@_Znam", "@_Znwj", "@??2@YAPEAX_K@Z"):
            if (allocator := self.input.function(ref)) and not allocator.is_declaration:
                yield "the module replaces operator new, whose calls the optimiser may remove"
        if any(self.first_change(run, other_elision=each) == run.position for each in self._other_elisions(run)):
            yield "what the input does depends on which frames' allocations are elided"


def _is_in_arena(host: Allocation) -> bool:
    return host.storage is Storage.GLOBAL or len(host.guests) > 1
