"""The world as the input meets it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from splitter.ir.instructions import Instruction
from splitter.ir.types import VOID, PointerType, Type
from splitter.ir.values import Global

from ..interpreter.code import Site
from ..interpreter.coroutines.retcon import RetconCoroutine
from ..interpreter.coroutines.switch import frame_size
from ..interpreter.data import Datum, Vague
from ..interpreter.machine import Machine
from ..interpreter.memory import Allocation
from .effects import Access, Effects
from .looking import DEEPEST_STACK, Onlooker
from .surroundings import Surroundings, argument_types
from .trace import Event, Sight, ThrowPoint, Trace

#: An event costs about as much time as this many instructions.
_STEPS_PER_EVENT = 40
_PRIVATE_LINKAGES = ("private", "internal", "linkonce", "weak", "available_externally", "appending")


class Recorder(Surroundings):
    """It throws at the first call that is the point `throw_at`."""

    chooses_contents = True

    def __init__(self, machine: Machine, trace: Trace, throw_at: ThrowPoint | None) -> None:
        super().__init__(machine, trace)
        self.onlooker = Onlooker(machine, trace.outside)
        #: The driver's own objects, which it can look at whenever it has control.
        self.arguments: list[int] = []
        self._throw_at = throw_at

    def _add(self, event: Event, values: Sequence[Datum] = ()) -> Event:
        event.has_undefined_value = any(
            type(value) is Vague and not value.bits and value.unknown & 1 for value in values
        )
        if not event.line:
            event.function, event.line = self.machine.position()
        event.within = self.machine.position(self.machine.program.coroutines)
        event.moment = len(self.machine.coroutines.history)
        self.trace.events.append(event)
        return event

    def output(self, stream: str, text: bytes) -> None:
        self._add(Event("print", stream, text=text))

    def observe_call(self, callee: str, effects: Effects, site: Site, arguments: list[Datum]) -> Event:
        onlooker, types = self.onlooker, argument_types(effects, arguments)
        accesses = [*effects.accesses, *[Access()] * len(arguments)]
        onlooker.start_event()
        event = self._add(
            Event("call", callee, tuple(map(onlooker.value, arguments, types, accesses)), types), arguments
        )
        event.sights = onlooker.kept_sights(effects.other_memory)
        onlooker.write()
        self.machine.steps_left -= _STEPS_PER_EVENT
        if effects.may_throw:
            event.throws = self._exception(site, callee)
        if effects.result_type != VOID:
            event.result = self._result(effects, arguments)
        return event

    def _result(self, effects: Effects, arguments: list[Datum]) -> Datum:
        """A ramp that passes its frame's size and gets a pointer back has called an allocator."""
        caller = self.machine.stack[-1]
        code, type_ = caller.code, effects.result_type
        if isinstance(type_, PointerType) and code and code.is_coroutine and caller.coroutine is None:
            is_measured = code.function.ref in self.machine.coroutines.measured
            is_sized = is_measured and frame_size(code) in arguments
            return self.outside.new_object(frame_size(code) if is_sized else None)
        return self.outside.invent(type_, effects.result_attributes)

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
        self.machine.coroutines.history.append(("throw from", callee))
        return self.outside.new_object(), types

    def allocating(self, site: Site) -> None:
        if site.unwind and site.code and site.code.is_coroutine:
            point = ThrowPoint(site.call, None, False)
            self.trace.throw_points.append(point)
            if point == self._throw_at:
                self._throw_at = None
                self.trace.failing_allocation = self.allocations
                self.trace.allocation_failure = self.outside.new_object()
                self.machine.coroutines.history.append(("throw from", "operator new"))
        super().allocating(site)

    def close(self, event: Event, values: list[Datum]) -> None:
        onlooker, machine = self.onlooker, self.machine
        onlooker.start_event()
        event.values = tuple(
            onlooker.value(value, type_, Access()) for value, type_ in zip(values, event.types, strict=True)
        )
        if event.kind in ("return", "throw"):
            public = [variable.base for variable in machine.globals.values() if self._is_public(variable)]
            seen = [onlooker.pointer(address, Access()) for address in self.arguments[:8] + public]
            event.sights = [sight for sight in seen if isinstance(sight, Sight)] + onlooker.kept_sights(Access())
            retcon = [started for started in machine.coroutines.started if isinstance(started, RetconCoroutine)]
            if not any(coroutine.may_hold_memory for coroutine in retcon):
                event.heap_objects = len(machine.heap)
        self._add(event, values)

    def _is_public(self, allocation: Allocation) -> bool:
        variable = self.machine.program.variable(allocation.name)
        if variable is None or variable.kind == "constant":
            return False
        return "unnamed_addr" not in variable.linkage and not any(
            word.startswith(_PRIVATE_LINKAGES) for word in variable.linkage
        )

    def fill_blanks(self, allocation: Allocation, offset: int, size: int, type_: Type | None) -> None:
        self.onlooker.fill_blanks(allocation, offset, size, type_)

    def note_orphan_use(self, size: int) -> None:
        self.trace.orphan_uses.add((len(self.trace.events), size))


def _caught_types(invoke: Instruction) -> list[Global]:
    destination = invoke.unwind_destination
    pad = destination.pad if destination else None
    if pad is None:
        return []
    named = pad.operands
    if pad.opcode == "catchswitch":
        named = [first for block in pad.successors if block.pad for first in block.pad.operands[1:2]]
    return [operand for operand in named if isinstance(operand, Global)]
