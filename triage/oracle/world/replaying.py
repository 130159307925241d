"""The world as the output meets it: it does what it did for the input, and stops at the first thing that differs."""

from __future__ import annotations

from enum import Enum, auto

from ..interpreter.code import Site
from ..interpreter.data import Datum, PartlyUndefined, members, ones, parts
from ..interpreter.halts import Halt, UndefinedBehaviour, UndefinedKind
from ..interpreter.machine import Machine
from ..interpreter.memory import Allocation
from .effects import Effects
from .surroundings import Surroundings, argument_types
from .trace import MOST_READINGS, Event, Seen, Sight, Trace

#: Enough for a lost tail call to show, which is all that counts there.
_STEPS_PAST_THE_TRACE = 300_000


class Aspect(Enum):
    OTHER_EVENT = auto()
    VALUE = auto()
    CONTENTS = auto()
    #: The memory behind a pointer is gone, too short or misaligned.
    POINTER = auto()
    LEAK = auto()


class Divergence(Halt):
    """`actual` is the output's event, with plain values."""

    actual: Event

    def __init__(
        self,
        aspect: Aspect,
        detail: str = "",
        sight: Sight | None = None,
        fault: UndefinedBehaviour | None = None,
        is_undefined: bool = False,
    ) -> None:
        super().__init__(detail)
        self.aspect = aspect
        self.sight = sight
        self.fault = fault
        self.is_undefined = is_undefined
        self.leaked: Allocation | None = None


class PastTheTrace(Halt):
    """The input was stopped before this point, so there is nothing left to compare with."""


class Replayer(Surroundings):
    """In the first `forgiven` events, defined numbers, bytes and text may differ."""

    def __init__(self, machine: Machine, trace: Trace, forgiven: int = 0) -> None:
        super().__init__(machine, trace)
        self._forgiven = forgiven
        #: How many events have agreed.
        self.position = 0
        #: How many steps had been taken at the last of them.
        self.steps = 0
        #: The output's address for each pointer that the world holds.
        self.addresses: dict[Sight, int] = {}
        #: The first address from before coro.begin that has gone stale.
        self.stale: Sight | None = None
        self._to_write: list[Sight] = []

    def observe_output(self, stream: str, text: bytes) -> None:
        self._compare(Event("print", stream, text=text))

    def observe_call(self, callee: str, effects: Effects, site: Site, arguments: list[Datum]) -> Event:
        return self._compare(Event("call", callee, tuple(arguments), argument_types(effects, arguments)))

    def observe_reading(self, callee: str, effects: Effects, arguments: list[Datum]) -> None:
        """It may have been moved or repeated, so it has to see what it saw at any one call of the input."""
        readings = self.trace.readings.get(callee, [])
        if self.trace.trouble or len(readings) > MOST_READINGS or not any(access.reads for access in effects.accesses):
            return
        actual, divergences = Event("call", callee, tuple(arguments), effects.types), []
        for reading in readings:
            try:
                self._match_event(reading, actual)
                return
            except Divergence as divergence:
                divergences.append(divergence)
        if divergences:
            divergences[0].actual = actual
            raise divergences[0]

    def address_of(self, sight: Sight) -> int:
        return self.addresses.get(sight, 0)

    def close(self, event: Event, values: list[Datum]) -> None:
        event.values = tuple(values)
        self._compare(event)

    def _compare(self, actual: Event) -> Event:
        if self.position == len(self.trace.events):
            raise PastTheTrace
        expected = self.trace.events[self.position]
        try:
            self._match_event(expected, actual)
        except Divergence as divergence:
            divergence.actual = actual
            divergence.function, divergence.line = (
                (actual.function, actual.line) if actual.line else self.machine.position()
            )
            raise
        self.position += 1
        self.steps = self.machine.steps_taken
        if self.trace.is_cut_short and self.position == len(self.trace.events):
            self.machine.stop_within(_STEPS_PAST_THE_TRACE)
        return expected

    def _match_event(self, expected: Event, actual: Event) -> None:
        if (expected.kind, expected.subject, len(expected.values)) != (actual.kind, actual.subject, len(actual.values)):
            raise Divergence(Aspect.OTHER_EVENT)
        if expected.text != actual.text and self.position >= self._forgiven:
            raise Divergence(Aspect.VALUE)
        self._to_write.clear()
        for seen, value in zip(expected.values, actual.values, strict=True):
            self._match(seen, value)
        for sight in expected.sights:
            self._look_again(sight)
        for sight in self._to_write:
            for offset, data in sight.writes:
                try:
                    self.memory.write(self.addresses[sight] + offset, data)
                except UndefinedBehaviour as fault:
                    raise Divergence(Aspect.POINTER, fault.detail, sight, fault) from None
        if expected.heap_objects is not None and len(self.machine.heap) > expected.heap_objects:
            leak = Divergence(Aspect.LEAK)
            leak.leaked = max(self.machine.heap, key=lambda allocation: allocation.is_frame)
            raise leak

    def _look_again(self, sight: Sight) -> None:
        address = self.addresses.get(sight.kept_from) if sight.kept_from else sight.address
        try:
            if address is not None:
                self._match(sight, address)
        except Divergence:
            if not sight.is_early:
                raise
            self.stale = self.stale or sight

    def _match(self, seen: Seen, value: Datum, within: Sight | None = None) -> None:
        if type(seen) is tuple:
            for part, member in zip(seen, members(value, len(seen)), strict=True):
                self._match(part, member)
        elif type(seen) is Sight:
            self._match_pointer(seen, value, within)
        elif seen is not None and not (type(seen) is PartlyUndefined and seen.unknown == -1):
            (bits, unknown), (actual_bits, actual_unknown) = parts(seen), parts(value)
            if unknown:
                actual_unknown &= ones((bits | unknown).bit_length())
            differing = bits ^ actual_bits if self.position >= self._forgiven else 0
            if (differing | actual_unknown) & ~unknown:
                raise Divergence(Aspect.VALUE, is_undefined=bool(actual_unknown & ~unknown))

    def _match_pointer(self, sight: Sight, address: Datum, within: Sight | None) -> None:
        if not _could_be(sight, address, self.machine):
            aspect, detail = (Aspect.CONTENTS, "it holds another pointer") if within else (Aspect.VALUE, "")
            raise Divergence(aspect, detail, within, is_undefined=type(address) is not int)
        self.addresses[sight] = address
        if sight.writes:
            self._to_write.append(sight)
        if sight.size and sight.allocation:
            self._match_memory(sight, sight.allocation, address)
        if sight.preceding and sight.preceding.size:
            self._match_pointer(sight.preceding, address - sight.address + sight.preceding.address, within)

    def _match_memory(self, sight: Sight, expected: Allocation, address: int) -> None:
        try:
            allocation, offset = self.memory.reach(address, sight.size)
            if (address - sight.address + expected.base) % sight.align and self.memory.checks_alignment:
                detail = f"finds it at offset {offset} of {allocation}, which is not aligned to {sight.align}"
                raise UndefinedBehaviour(UndefinedKind.MISALIGNED, detail, allocation)
        except UndefinedBehaviour as fault:
            raise Divergence(Aspect.POINTER, fault.detail, sight, fault) from None
        if self.position >= self._forgiven:
            _match_bytes(sight, allocation, offset)
        for place, seen in sight.links:
            self._match(seen, self.memory.load(address + place), sight)


def _could_be(sight: Sight, address: Datum, machine: Machine) -> bool:
    if type(address) is not int:
        return False
    if sight.is_shared:
        return address == sight.address
    if sight.allocation is None:
        return machine.program.space.symbol_at(address) is not None
    return address != 0


def _match_bytes(sight: Sight, allocation: Allocation, offset: int) -> None:
    end = offset + len(sight.data)
    mattering = ~int.from_bytes(sight.mask, "little")
    undefined = int.from_bytes(allocation.mask[offset:end], "little") & mattering
    differing = int.from_bytes(allocation.data[offset:end], "little") ^ int.from_bytes(sight.data, "little")
    if wrong := (differing & mattering) | undefined:
        first = ((wrong & -wrong).bit_length() - 1) // 8
        found = "undefined" if allocation.mask[offset + first] else allocation.data[offset + first]
        detail = f"its byte {first} is {found}, not {sight.data[first]}"
        raise Divergence(Aspect.CONTENTS, detail, sight, is_undefined=not differing & mattering & ~undefined)
