"""The world as the input meets it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID, PointerType, Type
from splitter.ir.values import Global

from ..interpreter.code import Site
from ..interpreter.coroutines.handles import DESTROY, RESUME
from ..interpreter.coroutines.instance import Coroutine, Happening
from ..interpreter.coroutines.retcon import RetconCoroutine
from ..interpreter.coroutines.switch import SwitchCoroutine, frame_size, is_final, may_be_destroyed_early
from ..interpreter.data import Datum, PartlyUndefined
from ..interpreter.halts import OutOfSteps, UndefinedBehaviour, UndefinedKind
from ..interpreter.machine import Machine
from ..interpreter.memory import Allocation
from .effects import Access, Effects
from .observation import DEEPEST_STACK, Observer
from .public_globals import public_globals, touch_small_public_globals
from .surroundings import Surroundings, argument_types
from .trace import MOST_READINGS, Event, HandOver, Seen, Sight, ThrowPoint, Trace

#: An event costs about as much time as this many instructions.
_STEPS_PER_EVENT = 40
#: Each event keeps what it saw, so the steps alone do not bound a trace's memory.
_MOST_CALLS, _MOST_EVENTS = 8000, 300_000


class Recorder(Surroundings):
    """It throws at the first call that is the plan's `throw_at`, and calls back at the first `hand_over`."""

    chooses_contents = True

    def __init__(self, machine: Machine, trace: Trace) -> None:
        super().__init__(machine, trace)
        self.observer = Observer(machine, trace.outside)
        #: The driver's own objects, which it can look at whenever it has control.
        self.arguments: list[int] = []
        #: The coroutine that the driver has started, by name, if it has.
        self.driven = ""
        self._throw_at = trace.plan.throw_at
        self._has_called_back = False
        self._calls = 0
        #: Hand-overs that count only if the coroutine goes on to suspend, with the call that it is making.
        self._offers: list[tuple[HandOver, Coroutine, Site | None]] = []

    def _add(self, event: Event, values: Sequence[Datum] = ()) -> Event:
        self._calls += event.kind == "call"
        if self._calls > _MOST_CALLS or len(self.trace.events) > _MOST_EVENTS:
            raise OutOfSteps
        event.has_undefined_value = any(
            type(value) is PartlyUndefined and not value.bits and value.unknown & 1 for value in values
        )
        if not event.line:
            event.function, event.line = self.machine.position()
        event.within = self.machine.position(self.machine.program.coroutines)
        event.moment = len(self.machine.coroutines.history)
        event.steps, event.doubts = self.machine.steps_taken, len(self.machine.doubts)
        event.switches = len(self.machine.scheduler.switches)
        self.trace.events.append(event)
        if self._offers:
            self._settle_offers()
        return event

    def observe_output(self, stream: str, text: bytes) -> None:
        self._add(Event("print", stream, text=text))

    def observe_call(self, callee: str, effects: Effects, site: Site, arguments: list[Datum]) -> Event:
        observer, types = self.observer, argument_types(effects, arguments)
        accesses = [*effects.accesses, *[Access()] * len(arguments)]
        observer.start_event(effects.other_memory)
        event = self._add(
            Event("call", callee, tuple(map(observer.value, arguments, types, accesses)), types), arguments
        )
        event.sights = self._visit_globals(effects.other_memory) + observer.kept_sights()
        observer.write()
        self.machine.steps_left -= _STEPS_PER_EVENT
        if effects.may_throw:
            event.throws = self._exception(site, callee)
        if effects.result_type != VOID:
            event.result = self._result(effects, site, arguments)
        if effects.may_call_back and self.driven and not event.throws:
            self._consider_hand_over(event, site)
        return event

    def observe_reading(self, callee: str, effects: Effects, arguments: list[Datum]) -> None:
        readings = self.trace.readings.setdefault(callee, [])
        if len(readings) <= MOST_READINGS:
            self.observer.start_event(effects.other_memory)
            accesses = [Access(access.reads, passed=access.passed) for access in effects.accesses]
            values = tuple(map(self.observer.value, arguments, effects.types, accesses))
            readings.append(Event("call", callee, values, effects.types))

    def _visit_globals(self, access: Access) -> list[Sight]:
        sights = []
        for allocation, size in public_globals(self.machine) if access.reads or access.writes else ():
            sight = self.observer.pointer(allocation.base, Access(access.reads))
            if isinstance(sight, Sight):
                sights.append(sight)
                if access.writes and self.trace.plan.changes_globals:
                    if allocation.is_open_ended and size:
                        self.memory.reach(allocation.base, 1)  # gives it a size
                    self.observer.overwrite(sight, range(size))
        return sights

    def _consider_hand_over(self, event: Event, site: Site) -> None:
        """From its save on, a coroutine belongs to whoever has its handle."""
        coroutine = next((each for each in self.machine.coroutines.started if each.name == self.driven), None)
        if not isinstance(coroutine, SwitchCoroutine) or coroutine.saver is None or coroutine.point is None:
            return
        sight = next(
            (each for each in _sights_in([*event.values, *event.sights]) if each.address == coroutine.handle), None
        )
        if sight is None:
            return
        may_be_destroyed = may_be_destroyed_early(coroutine.code.function)
        for how in [DESTROY] if is_final(coroutine.point) else [RESUME, *[DESTROY] * may_be_destroyed]:
            hand_over = HandOver(site.call, coroutine.point, how)
            self._offers.append((hand_over, coroutine, coroutine.saver.site))
            if hand_over == self.trace.plan.hand_over and not self._has_called_back:
                event.calls_back, self._has_called_back = (sight, how), True
                self.machine.coroutines.history.append((Happening.HAND_OVER, event.subject))

    def _settle_offers(self) -> None:
        offers, self._offers = self._offers, []
        for hand_over, coroutine, site in offers:
            if coroutine.saver is not None and coroutine.saver.site is site:
                self._offers.append((hand_over, coroutine, site))
            elif coroutine.saver is None and coroutine.point is hand_over.suspend:
                self.trace.hand_overs.append(hand_over)

    def _result(self, effects: Effects, site: Site, arguments: list[Datum]) -> Datum:
        """A ramp that passes its frame's size and gets a pointer back has called an allocator."""
        caller = self.machine.stack[-1]
        code, type_, constraints = caller.code, effects.result_type, effects.result_constraints
        if isinstance(type_, PointerType) and code and code.is_coroutine and caller.coroutine is None:
            is_measured = code.function.ref in self.machine.coroutines.measured
            is_sized = is_measured and frame_size(code) in arguments
            return self.outside.new_object(frame_size(code) if is_sized else None, max(constraints.align, 256))
        return self.outside.invent(type_, constraints, site.call)

    def _exception(self, site: Site, callee: str) -> tuple[int, dict[int, int]] | None:
        """Notes that the call could throw, and makes the exception if this is the run in which it does."""
        stack = self.machine.stack[-DEEPEST_STACK:]
        if any(outer.coroutine and outer.coroutine is inner.coroutine for outer, inner in pairwise(stack)):
            return None  # a splitter may turn a coroutine's resume of itself into a branch, which no invoke surrounds
        sites = [activation.site for activation in reversed(stack)]
        invokes = [outer.call for outer in sites if outer.unwind and outer.call]
        if not invokes:
            return None  # nothing in the module would notice
        caught = next((descriptor for invoke in invokes for descriptor in _caught_types(invoke)), None)
        points = [ThrowPoint(site.call, invokes[0], is_typed) for is_typed in ((False, True) if caught else (False,))]
        self.trace.throw_points += points
        if self._throw_at is None or self._throw_at not in points:
            return None
        types = {self.machine.program.address_of(caught.ref): 0} if caught and self._throw_at.is_typed else {}
        self._throw_at = None
        self.machine.coroutines.history.append((Happening.THROW, callee))
        return self.outside.new_object(), types

    def allocating(self, site: Site) -> None:
        if site.unwind and site.code and site.code.is_coroutine:
            point = ThrowPoint(site.call, None, False)
            self.trace.throw_points.append(point)
            if point == self._throw_at:
                self._throw_at = None
                self.trace.failing_allocation = self.allocations
                self.trace.allocation_failure = self.outside.new_object()
                self.machine.coroutines.history.append((Happening.THROW, "operator new"))
        super().allocating(site)

    def close(self, event: Event, values: list[Datum]) -> None:
        observer, machine = self.observer, self.machine
        observer.start_event(Access())
        event.values = tuple(
            observer.value(value, type_, Access()) for value, type_ in zip(values, event.types, strict=True)
        )
        if event.kind == "start":
            touch_small_public_globals(machine)
            event.sights = self._visit_globals(Access(reads=False, writes=True))
        elif event.kind in ("return", "throw"):
            seen = [observer.pointer(address, Access()) for address in self.arguments]
            event.sights = [sight for sight in seen if isinstance(sight, Sight)]
            event.sights += self._visit_globals(Access(writes=True)) + observer.kept_sights()
            retcon = [started for started in machine.coroutines.started if isinstance(started, RetconCoroutine)]
            if not any(coroutine.may_hold_memory for coroutine in retcon):
                event.heap_objects = len(machine.heap)
        self._add(event, values)

    def make_object(self, address: int) -> None:
        self.machine.steps_left -= _STEPS_PER_EVENT  # a made-up list has no end
        super().make_object(address)

    def fill_blanks(self, allocation: Allocation, offset: int, size: int, type_: Type | None) -> None:
        self.observer.fill_blanks(allocation, offset, size, type_)

    def note_orphan_use(self, size: int) -> None:
        if self._has_called_back:
            raise UndefinedBehaviour(UndefinedKind.FREED, "uses a local of a coroutine that unknown code has destroyed")
        self.trace.orphan_uses.add((len(self.trace.events), size))


def _sights_in(values: Iterable[Seen]) -> Iterator[Sight]:
    for value in values:
        if isinstance(value, Sight):
            yield value
            yield from _sights_in(seen for _, seen in value.links)
        elif type(value) is tuple:
            yield from _sights_in(value)


def _caught_types(invoke: Instruction) -> list[Global]:
    destination = invoke.unwind_destination
    pad = destination.pad if destination else None
    if pad is None:
        return []
    named = pad.operands
    if pad.opcode == "catchswitch":
        named = [first for block in pad.successors if block.pad for first in block.pad.pad_arguments[:1]]
    return [operand for operand in named if isinstance(operand, Global)]
