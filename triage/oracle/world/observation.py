"""How the world looks through the input's pointers: what it can see, keep and write."""

from __future__ import annotations

import re
import struct
from itertools import pairwise

from splitter.ir.types import FloatType, IntType, PointerType, Type, member_type
from splitter.ir.values import Argument

from ..interpreter import floats
from ..interpreter.addresses import PAGE_BITS
from ..interpreter.data import UNDEF, Datum
from ..interpreter.encoding import byte_order, encode
from ..interpreter.machine import Machine
from ..interpreter.memory import BLANK, UNDEFINED, Allocation, State, Storage
from ..interpreter.program import LOCAL_LINKAGES
from .constraints import NOT_NULL, Constraints
from .effects import Access, restricts
from .outside import LEAD, Outside
from .trace import Seen, Sight

#: These bound the work for one event.
_MOST_SIGHTS = 256
_MOST_KEPT = 16
_DEEPEST_LINK = 8
#: Looking at a byte costs about as much time as copying this many.
_COST_OF_LOOKING = 8
_UNDEFINED_RUN, _NOT_BLANK_RUN = re.compile(b"\xff+"), re.compile(b"[^%c]+" % BLANK)
DEEPEST_STACK = 64


class Observer:
    def __init__(self, machine: Machine, outside: Outside) -> None:
        self.machine = machine
        self.memory = machine.memory
        self.outside = outside
        #: The latest sight of each function that splitting makes.
        self.functions: dict[int, Sight] = {}
        self._kept: dict[Allocation, tuple[Sight, int]] = {}
        #: The objects that it has been given a pointer into.
        self.given: set[Allocation] = set()
        #: The offsets that unknown functions have made blank, each with the sight through which they were written.
        self._writers: dict[Allocation, list[tuple[range, Sight]]] = {}
        self.start_event(Access())

    def start_event(self, other_memory: Access) -> None:
        """`other_memory` is what may be done to memory that no argument points to."""
        self._other_memory = other_memory
        self._seen: dict[int, Sight] = {}
        self._to_write: list[Sight] = []
        self._restricted: set[Allocation | None] | None = None

    def value(self, value: Datum, type_: Type, access: Access) -> Seen:
        if type(value) is tuple:
            return tuple(self.value(part, member_type(type_, n) or type_, access) for n, part in enumerate(value))
        if type(value) is not int:
            return value
        if isinstance(type_, PointerType):
            return self.pointer(value, access)
        if isinstance(type_, FloatType):
            return UNDEF if floats.is_nan(value, type_.text) else value
        if not self._is_address(value):
            return value
        if allocation := self.memory.pages.get(value >> PAGE_BITS):
            self.given.add(allocation)
        return UNDEF

    def _is_address(self, value: int) -> bool:
        """Whether it is one that the output will have another number for."""
        if value in self.memory.space.private:
            return value >> PAGE_BITS in self.memory.pages
        name = self.memory.space.symbol_at(value)
        return name is not None and name[0] != "@"

    def pointer(self, address: int, access: Access, depth: int = 0) -> Seen:
        if address in self.machine.entry_points:
            self.functions[address] = Sight(address, None)
            return self.functions[address]
        allocation = self.memory.find(address)
        if allocation is None:
            return UNDEF if self._is_address(address) else address
        self.given.add(allocation)
        is_shared = self._is_shared(allocation)
        offset = address - allocation.base
        is_inside = offset >= 0 and (allocation.is_open_ended or offset <= allocation.size)
        if not is_inside or not self._exists(allocation) or len(self._seen) >= _MOST_SIGHTS:
            return address if is_shared else UNDEF
        sight = Sight(address, allocation, is_shared)
        for written in access.initialized:
            self.overwrite(sight, written)
        if address not in self._seen:
            self._look(sight, allocation, access, depth)
        if access.keeps and self._may_keep(allocation):
            self._kept.pop(allocation, None)
            self._kept[allocation] = (sight, allocation.starts)
            if allocation.storage is Storage.STACK and allocation.maker and allocation.maker.is_coroutine:
                sight.is_early = not (allocation.activation and allocation.activation.coroutine)
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        return sight

    def _is_shared(self, allocation: Allocation) -> bool:
        """An optimiser may merge or replace constants and the module's own globals."""
        if allocation.storage is not Storage.GLOBAL:
            return allocation.storage is Storage.OUTSIDE
        variable = self.machine.program.variable(allocation.name)
        return (
            variable is not None
            and LOCAL_LINKAGES.isdisjoint(variable.linkage)
            and "unnamed_addr" not in variable.linkage
        )

    def _exists(self, allocation: Allocation) -> bool:
        if allocation.state is not State.LIVE:
            return False
        owner = allocation.activation.coroutine if allocation.activation else None
        if owner is None or allocation.storage is not Storage.STACK:
            return True
        return owner.host.state is State.LIVE and not owner.is_releasing

    def _may_keep(self, allocation: Allocation) -> bool:
        # Front ends count on byval arguments and catch objects being gone once the function suspends.
        is_fleeting = isinstance(allocation.origin, Argument) or allocation in self.machine.catch_objects
        return not is_fleeting and allocation.write_limit >= 0 and not self._is_restricted(allocation)

    def _is_restricted(self, allocation: Allocation) -> bool:
        """Whether a function on the stack has promised what does not happen to it: nocapture, noalias, readonly."""
        stack = self.machine.stack
        if self._restricted is None:
            self._restricted = set()
            for caller, activation in pairwise(stack[-DEEPEST_STACK:]):
                at_call = caller.site.call.form.argument_attributes if caller.site.call else ()
                parameters = activation.code.function.header.arguments if activation.code else ()
                for position, argument in enumerate(parameters):
                    value = activation.registers[1 + position]
                    attributes = [*argument.attributes, *(at_call[position] if position < len(at_call) else ())]
                    if attributes and type(value) is int and restricts(attributes):
                        self._restricted.add(self.memory.pages.get(value >> PAGE_BITS))
        return len(stack) > DEEPEST_STACK or allocation in self._restricted

    def _look(self, sight: Sight, allocation: Allocation, access: Access, depth: int) -> None:
        self._seen[sight.address] = sight
        extent = self._extent(allocation, sight.address)
        if access.passed is not None:
            extent = min(extent, self.memory.layout.size(access.passed))
        if allocation.storage is Storage.STACK and (access.reads or access.writes):
            sight.size, sight.align = extent, 1 if access.passed else allocation.align
        if access.writes and allocation.write_limit >= 0 and not self._is_restricted(allocation):
            self._to_write.append(sight)
        if not access.reads:
            return
        self._read(sight, allocation, extent, access, depth)
        is_plain = allocation.storage in (Storage.STACK, Storage.HEAP) and not (
            allocation.guests or allocation.is_frame
        )
        if is_plain and access.passed is None and sight.address > allocation.base and allocation.base not in self._seen:
            sight.preceding = Sight(allocation.base, allocation)
            self._read(sight.preceding, allocation, sight.address - allocation.base, access, depth)

    def _read(self, sight: Sight, allocation: Allocation, extent: int, access: Access, depth: int) -> None:
        offset = sight.address - allocation.base
        self.machine.charge(_COST_OF_LOOKING * extent)
        if allocation.has_blanks and extent and not sight.is_shared:
            # One byte that an unknown function wrote gets its value now, to show whether the rest is carried along.
            # It is the highest byte of whatever ends there, which is zero in all that is made up.
            highest = offset + (0 if self.memory.layout.big_endian else extent - 1)
            self._choose(allocation, highest, b"\0", b"\0")
        mask = bytearray(allocation.mask[offset : offset + extent].rstrip(UNDEFINED))
        sight.data = bytes(allocation.data[offset : offset + len(mask)])
        self._follow_links(sight, mask, access, depth)
        sight.mask = bytes(mask)
        sight.size = max(sight.size, len(mask))

    def _extent(self, allocation: Allocation, address: int) -> int:
        """How far the world may look: not into a frame, except at the promise."""
        end = address if allocation.is_frame and not allocation.guests else allocation.base + allocation.size
        for guest in allocation.guests:
            if address in guest.promise and not guest.is_releasing:
                end = min(end, guest.promise.stop)
            elif address < guest.frame.stop:
                end = min(end, guest.frame.start)
        return max(0, end - address)

    def _follow_links(self, sight: Sight, mask: bytearray, access: Access, depth: int) -> None:
        size, space = self.memory.pointer_size, self.memory.space
        start = -sight.address % size
        count = max(len(mask) - start, 0) // size
        code = f"{'>' if self.memory.layout.big_endian else '<'}{count}{'Q' if size == 8 else 'I'}"
        words = struct.unpack_from(code, sight.data, start) if count else ()
        if not words or max(words) < space.everything.start:
            return
        # A pointer that is loaded from an argument's memory is not based on the argument.
        other = self._other_memory
        onwards = Access(other.reads and depth < _DEEPEST_LINK, other.writes and access.writes, access.keeps)
        for index, word in enumerate(words):
            offset = start + index * size
            if word not in space.everything or any(mask[offset : offset + size]):
                continue
            if word in space.outside and word >> PAGE_BITS not in self.memory.pages:
                continue  # nothing has touched it yet
            seen = self.pointer(word, onwards, depth + 1)
            if type(seen) is not int:
                mask[offset : offset + size] = UNDEFINED * size
                sight.links.append((offset, seen))

    def kept_sights(self) -> list[Sight]:
        sights, access = [], self._other_memory
        for allocation, (earlier, starts) in list(self._kept.items()):
            if not self._exists(allocation) or allocation.starts != starts:
                del self._kept[allocation]
            elif earlier.address not in self._seen and not self._is_restricted(allocation):
                sight = Sight(earlier.address, allocation, kept_from=earlier, is_early=earlier.is_early)
                # Only a bold world writes through what it has kept, and none writes where the frame cannot follow.
                writes = access.writes and self.outside.is_bold and not earlier.is_early
                self._look(sight, allocation, Access(access.reads, writes), _DEEPEST_LINK)
                sights.append(sight)
        return sights

    def write(self) -> None:
        """Through each pointer that allows it. What is undefined gets a value; a bold world changes a bit as well."""
        for sight in self._to_write:
            allocation = sight.allocation
            assert allocation is not None
            offset, extent = sight.address - allocation.base, self._extent(allocation, sight.address)
            if self.outside.is_bold and sight.mask[:1] == b"\0" and not self._holds_address(sight):
                allocation.data[offset] ^= 1
                sight.writes.append((0, bytes(allocation.data[offset : offset + 1])))
            for undefined in () if allocation.is_open_ended else _runs(_UNDEFINED_RUN, allocation.mask, offset, extent):
                for run in _runs(_NOT_BLANK_RUN, allocation.data, undefined.start, len(undefined)):
                    self.overwrite(sight, range(run.start - offset, run.stop - offset))

    def overwrite(self, sight: Sight, offsets: range) -> None:
        """Makes bytes blank: they get their values when the input reads them."""
        allocation = sight.allocation
        assert allocation is not None
        offset = sight.address - allocation.base
        start, stop = max(offset + offsets.start, 0), min(offset + offsets.stop, allocation.size)
        if start < stop and allocation.write_limit >= 0:
            allocation.data[start:stop] = bytes([BLANK]) * (stop - start)
            allocation.mask[start:stop] = UNDEFINED * (stop - start)
            allocation.has_blanks = True
            self._writers.setdefault(allocation, []).append((range(start, stop), sight))

    def _holds_address(self, sight: Sight) -> bool:
        size = self.memory.pointer_size
        word = int.from_bytes(sight.data[:size], byte_order(self.memory.layout))
        return sight.address % size != 0 or word == 0 or word in self.memory.space.everything

    def fill_blanks(self, allocation: Allocation, offset: int, size: int, type_: Type | None) -> None:
        if BLANK not in allocation.data[offset : offset + size] or not any(allocation.mask[offset : offset + size]):
            return
        layout, word = self.memory.layout, self.memory.pointer_size
        is_before_pointer = allocation.storage is Storage.OUTSIDE and allocation.is_open_ended and offset < LEAD
        if is_before_pointer or (allocation.name.startswith("@_ZTV") and isinstance(type_, IntType)):
            data = mask = bytes(size)  # before a vtable stand the offsets of bases, for which zero is always sound
        elif type_ is not None:
            data, mask = encode(layout, type_, self._invent_loaded(type_))
        elif size % word == 0 and size <= 8 * word and self.outside.random.random() < 0.5:
            data = b"".join(encode(layout, PointerType(), self.outside.new_object())[0] for _ in range(size // word))
            mask = bytes(size)
        else:
            data = mask = bytes(size)
        self._choose(allocation, offset, data, mask)

    def _invent_loaded(self, type_: Type) -> Datum:
        load, code = self.machine.loading, self.machine.stack[-1].code if self.machine.stack else None
        if load is None or code is None:
            return self.outside.invent(type_, NOT_NULL)
        return self.outside.invent(type_, Constraints.of((), load, code.function.module), load)

    def _choose(self, allocation: Allocation, offset: int, data: bytes, mask: bytes) -> None:
        """Gives blank bytes their values, and notes that they were written when they became blank."""
        writers = self._writers.get(allocation, [])
        for place, byte, is_undefined in zip(range(offset, offset + len(data)), data, mask, strict=True):
            if is_undefined or allocation.mask[place] != 0xFF or allocation.data[place] != BLANK:
                continue
            allocation.data[place], allocation.mask[place] = byte, 0
            if writer := next((sight for written, sight in reversed(writers) if place in written), None):
                _append(writer.writes, allocation.base + place - writer.address, byte)
            else:
                _append(self.outside.contents.setdefault(allocation.base, []), place, byte)


def _runs(pattern: re.Pattern[bytes], data: bytearray, start: int, size: int) -> list[range]:
    return [range(*found.span()) for found in pattern.finditer(data, start, start + size)]


def _append(writes: list[tuple[int, bytes]], offset: int, byte: int) -> None:
    if writes and writes[-1][0] + len(writes[-1][1]) == offset and len(writes[-1][1]) < 256:
        writes[-1] = (writes[-1][0], writes[-1][1] + bytes([byte]))
    else:
        writes.append((offset, bytes([byte])))
