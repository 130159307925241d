"""What the world does alike for both modules."""

from __future__ import annotations

from contextlib import suppress

from splitter.ir.function import Function
from splitter.ir.types import PTR, PointerType, Type

from ..interpreter.code import Site
from ..interpreter.coroutines.handles import function_in
from ..interpreter.data import UNDEF, Datum, PartlyUndefined
from ..interpreter.halts import Exit
from ..interpreter.machine import Machine
from ..interpreter.memory import Allocation
from ..interpreter.threads import Thrown
from ..interpreter.volatile import VOLATILE
from .effects import Effects
from .trace import Event, Sight, Trace


class Surroundings:
    chooses_contents = False

    def __init__(self, machine: Machine, trace: Trace) -> None:
        self.machine = machine
        self.memory = machine.memory
        self.trace = trace
        self.outside = trace.outside
        self.allocations = 0

    def call(self, callee: str, declaration: Function | None, site: Site, arguments: list[Datum]) -> Datum:
        effects = site.effects.get(callee) or site.effects.setdefault(callee, Effects(callee, declaration, site))
        if effects.is_pure:
            self.observe_reading(callee, effects, arguments)
            result = self._pure_result(callee, effects, arguments)
        else:
            event = self.observe_call(callee, effects, site, arguments)
            if event.calls_back:
                self._call_back(*event.calls_back)
            if event.throws:
                raise Thrown(*event.throws, references=1)
            if effects.is_noreturn:
                raise Exit(f"never comes back from {callee}")
            result = event.result
        return result if effects.returned is None else arguments[effects.returned]

    def _call_back(self, sight: Sight, how: int) -> None:
        machine, handle = self.machine, self.address_of(sight)
        thread = machine.thread.number ^ self.trace.plan.changes_threads
        with suppress(Thrown):
            machine.run(machine.callee_at(function_in(self.memory, handle, how)), [handle], thread)

    def address_of(self, sight: Sight) -> int:
        return sight.address

    def _pure_result(self, callee: str, effects: Effects, arguments: list[Datum]) -> Datum:
        private = self.memory.space.private
        numbers = [
            value
            for value, type_ in zip(arguments, effects.types, strict=False)
            if not isinstance(type_, PointerType) and type(value) is not tuple
        ]
        if any(type(value) is PartlyUndefined for value in numbers):
            return UNDEF
        question = (callee, effects.result_type, *[value for value in numbers if value not in private])
        return self.outside.answer(question, effects.result_type, effects.result_constraints)

    def observe_call(self, callee: str, effects: Effects, site: Site, arguments: list[Datum]) -> Event:
        raise NotImplementedError

    def observe_reading(self, callee: str, effects: Effects, arguments: list[Datum]) -> None:
        """A call that writes no memory."""
        raise NotImplementedError

    def close(self, event: Event, values: list[Datum]) -> None:
        """An event at which the module hands control back to the driver. `event` has all but the values."""
        raise NotImplementedError

    def output(self, stream: str, text: bytes) -> None:
        # LLVM drops calls whose volatile accesses are all to locals, so after it only those that name a global count.
        if stream != VOLATILE or not self.trace.is_optimised or b"@" in text:
            self.observe_output(stream, text)

    def observe_output(self, stream: str, text: bytes) -> None:
        raise NotImplementedError

    def allocating(self, site: Site) -> None:
        self.allocations += 1
        if self.allocations - 1 == self.trace.failing_allocation:
            raise Thrown(self.trace.allocation_failure, references=1)

    def make_object(self, address: int) -> None:
        self.outside.make(self.memory, address, self.chooses_contents)

    def adopt(self, external: Allocation) -> None:
        self.outside.adopt(self.memory, external, self.chooses_contents)

    def fill_blanks(self, allocation: Allocation, offset: int, size: int, type_: Type | None) -> None:
        pass

    def note_orphan_use(self, size: int) -> None:
        pass


def argument_types(effects: Effects, arguments: list[Datum]) -> tuple[Type, ...]:
    """Calls that the interpreter makes itself, such as a resume, pass only pointers."""
    return (*effects.types, *[PTR] * len(arguments))[: len(arguments)]
