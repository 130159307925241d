"""Memory as separate objects, each of which knows its bounds, whether it still exists, and its undefined bits."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING

from splitter.ir.layout import DataLayout, align_up
from splitter.ir.types import I8, PTR, Type
from splitter.ir.values import Argument, Value

from .addresses import MOST_BYTES, OUTSIDE_STRIDE, PAGE, PAGE_BITS, AddressSpace, Placement
from .data import Datum, known, ones
from .encoding import byte_order, decode, encode, packer
from .halts import NotModelled, UndefinedBehaviour, UndefinedKind, Verb, in_bytes

if TYPE_CHECKING:
    from .code import Code
    from .coroutines.instance import Coroutine
    from .threads import Activation

UNDEFINED = b"\xff"
#: Repeating these is the quickest way to a bytearray.
_ZERO_BYTE, _UNDEFINED_BYTE = bytearray(1), bytearray(UNDEFINED)
#: The data of an undefined byte that the outside world has written, but whose value is only chosen when it is read.
BLANK = 1
#: Those that have ceased to exist are remembered too.
_MOST_OBJECTS = 800_000


class Storage(Enum):
    STACK = auto()
    HEAP = auto()
    GLOBAL = auto()
    #: Made by the runtime: an exception, or a frame whose allocation is elided.
    RUNTIME = auto()
    OUTSIDE = auto()


class State(Enum):
    LIVE = auto()
    #: A local before its lifetime.start, or after its lifetime.end.
    DORMANT = auto()
    #: A local of a coroutine whose frame has been freed. It may still be used, but that is noted.
    ORPHANED = auto()
    #: A promise, which coro.begin has moved into the frame.
    MOVED = auto()
    GONE = auto()


#: Looking up an enum's member takes as long as a whole step.
STACK, LIVE, DORMANT, GONE = Storage.STACK, State.LIVE, State.DORMANT, State.GONE


class Allocation:
    """`limit` and `write_limit` are the size while an access needs no second look, and otherwise negative."""

    state = State.LIVE
    #: The alloca, byval argument or call that made it, and the activation in which that happened.
    origin: Value | None = None
    activation: Activation | None = None
    #: Of a global.
    name = ""
    #: Whether an access past its end makes it longer.
    is_open_ended = False
    has_blanks = False
    #: How often its lifetime has started.
    starts = 0
    moved_to = 0
    #: What a byval argument held at first.
    as_passed = b""
    #: The function and line at which it ceased to exist.
    ended_at: tuple[str, int] | None = None
    #: The unsplit coroutines whose frames lie in it.
    guests: tuple[Coroutine, ...] = ()
    #: Whether a split coroutine has used it as its frame.
    is_frame = False
    #: Of a cell, which is a local that is only loaded and stored whole: a value that stands in for its bytes.
    value: Datum = None

    def __init__(self, storage: Storage, base: int, size: int, align: int) -> None:
        self.storage = storage
        self.base = base
        self.size = self.limit = self.write_limit = size
        self.align = align
        self.data = _ZERO_BYTE * size
        self.mask = _UNDEFINED_BYTE * size

    @property
    def has_exact_alignment(self) -> bool:
        """Front ends claim too much of globals, and it is no matter: splitting leaves those where they are."""
        return self.is_frame or not (self.storage is Storage.GLOBAL or self.is_open_ended)

    @property
    def maker(self) -> Code | None:
        """The function in which it was made."""
        return self.activation.code if self.activation else None

    @property
    def is_constant(self) -> bool:
        return self.write_limit < self.limit

    def become(self, state: State) -> None:
        self.state = state
        self.limit = self.write_limit = self.size if state is LIVE else -1

    def put(self, offset: int, data: bytes | bytearray, mask: bytes | bytearray | None = None) -> None:
        self.value = None
        self.data[offset : offset + len(data)] = data
        self.mask[offset : offset + len(data)] = mask or bytes(len(data))

    def free(self) -> None:
        self.become(GONE)
        for guest in self.guests:
            guest.lose_frame()

    def undefine(self, offset: int, size: int) -> None:
        self.put(offset, bytes(size), UNDEFINED * size)

    def discard(self, offset: int, size: int = 0) -> None:
        """Undefines what it has of these bytes. With no size, they reach to its end."""
        end = min(offset + size, self.size) if size else self.size
        if 0 <= offset < end:
            self.undefine(offset, end - offset)

    def __str__(self) -> str:
        if self.is_frame or self.guests:
            return "the frame"
        if self.storage is Storage.STACK and self.origin is not None:
            return f"the {'byval argument' if isinstance(self.origin, Argument) else 'local'} {self.origin.ref}"
        return self.name or ("an object of the caller" if self.storage is Storage.OUTSIDE else "a heap object")


class Memory:
    #: Makes the global or the outside object at an address, when it is first used.
    on_miss: Callable[[int], None]
    #: Chooses the blank bytes of a range, which is about to be read as a value of this type, or as mere bytes.
    fill_blanks: Callable[[Allocation, int, int, Type | None], None]
    on_orphan_use: Callable[[int], None]

    def __init__(self, layout: DataLayout, space: AddressSpace) -> None:
        self.layout = layout
        self.space = space
        self.pointer_size = layout.pointer_bits() // 8
        #: For the types that models use all the time.
        sizes = {"i8": 1, "i32": 4, "i64": 8, "ptr": self.pointer_size}
        self._words = {text: words for text, size in sizes.items() if (words := packer(byte_order(layout), size))}
        #: Compiled code holds on to this, so it stays the same object from run to run.
        self.pages: dict[int, Allocation] = {}
        self.reset(Placement.INPUT, None)

    def reset(self, placement: Placement, junk: int | None) -> None:
        """`junk` is the byte that fresh memory holds; None leaves it undefined."""
        self.pages.clear()
        self.placement = placement
        self.junk = junk
        self._is_usual = placement in (Placement.INPUT, Placement.OUTPUT)
        self._region = self.space.region(placement)
        self._room = min(self._region.stop - self._region.start, _MOST_OBJECTS * 2 * PAGE)
        self._used = self._bytes = 0
        self.checks_alignment = placement not in (Placement.MISALIGNED_BYVAL, Placement.MISALIGNED_LOCALS)

    def allocate(self, storage: Storage, size: int, align: int, origin: Value | None = None) -> Allocation:
        if self._is_usual:
            # An odd multiple, so that it is aligned no better than it asks, and one that varies, as real addresses do.
            skew = align * (self._used >> PAGE_BITS & 6 | 1) if align < PAGE // 8 else align
        else:
            skew = self._unusual_skew(storage, align, origin)
        room = ((skew + size >> PAGE_BITS) + 2) << PAGE_BITS  # with an unmapped page after it
        self._used += room
        self._bytes += size
        if self._bytes > MOST_BYTES or self._used > self._room:
            raise NotModelled("a run that allocates this much memory")
        if not self._is_usual and self.placement is Placement.REVERSED:
            start = self._region.stop - self._used
        else:
            start = self._region.start + self._used - room
        allocation = Allocation(storage, start + skew if align <= PAGE else align_up(start, align), size, align)
        allocation.origin = origin
        if self.junk is not None:
            self.forget(allocation)
        if room == 2 * PAGE:
            self.pages[start >> PAGE_BITS] = allocation
        else:
            self.map(allocation, size)
        return allocation

    def _unusual_skew(self, storage: Storage, align: int, origin: Value | None) -> int:
        if self.placement is Placement.REVERSED:
            return 0
        if self.placement is Placement.SHIFTED:
            return 10 * align
        is_meant = isinstance(origin, Argument) == (self.placement is Placement.MISALIGNED_BYVAL)
        return align + (storage is Storage.STACK and is_meant)

    def map(self, allocation: Allocation, reach: int) -> None:
        for page in range(allocation.base >> PAGE_BITS, (allocation.base + reach >> PAGE_BITS) + 1):
            self.pages[page] = allocation

    def forget(self, allocation: Allocation) -> None:
        """Gives it the contents of fresh memory."""
        if self.junk is None:
            allocation.data, allocation.mask = _ZERO_BYTE * allocation.size, _UNDEFINED_BYTE * allocation.size
            allocation.value = None
        else:
            allocation.put(0, bytes([self.junk]) * allocation.size)

    def find(self, address: Datum) -> Allocation | None:
        """The object that the address belongs to, whatever has become of it. An undefined one belongs to none."""
        if type(address) is not int:
            return None
        if address >> PAGE_BITS not in self.pages:
            self.on_miss(address)
        return self.pages.get(address >> PAGE_BITS)

    def reach(self, address: Datum, size: int, verb: Verb = "reads", align: int = 1) -> tuple[Allocation, int]:
        """The object and the offset of an access, which must be allowed."""
        allocation = self.pages.get(address >> PAGE_BITS) if type(address) is int else None
        allocation = allocation or self.find(known(address, f"{verb} memory through"))
        if allocation is None:
            raise self._stray(address, size, verb)
        offset = address - allocation.base
        is_within = 0 <= offset <= (allocation.limit if verb == "reads" else allocation.write_limit) - size
        if is_within and not address % align:
            return allocation, offset
        if allocation.state is State.MOVED:
            return self.reach(allocation.moved_to + offset, size, verb, align)
        if allocation.state is State.ORPHANED:
            self.on_orphan_use(size)
        elif allocation.state is not State.LIVE:
            raise _ended(allocation, size, verb)
        if allocation.is_open_ended and allocation.size < offset + size <= OUTSIDE_STRIDE - PAGE:
            _lengthen(allocation, offset + size)
        if offset < 0 or offset + size > allocation.size:
            raise _overrun(allocation, offset, size, verb)
        if verb == "writes" and allocation.is_constant:
            raise UndefinedBehaviour(UndefinedKind.READ_ONLY, f"writes to the constant {allocation}", allocation)
        if address % align and self.checks_alignment and allocation.has_exact_alignment:
            detail = f"{verb} at offset {offset} of {allocation}, which is not aligned to {align} as it claims"
            raise UndefinedBehaviour(UndefinedKind.MISALIGNED, detail, allocation, size)
        return allocation, offset

    def _stray(self, address: int, size: int, verb: Verb) -> UndefinedBehaviour:
        if address < 16 * PAGE:
            return UndefinedBehaviour(UndefinedKind.NULL, f"{verb} through a null pointer")
        if neighbour := self.pages.get((address >> PAGE_BITS) - 1):
            return _overrun(neighbour, address - neighbour.base, size, verb)
        return UndefinedBehaviour(UndefinedKind.WILD, f"{verb} at an address that belongs to nothing")

    def load(self, address: Datum, type_: Type = PTR, align: int = 1) -> Datum:
        words = self._words.get(type_.text)
        size = words.size if words else self.layout.store_size(type_)
        if not size:
            return decode(self.layout, type_, bytearray(), bytearray(), 0)
        allocation, offset = self.reach(address, size, "reads", align)
        if words and not words.unpack_from(allocation.mask, offset)[0]:
            return words.unpack_from(allocation.data, offset)[0]
        if allocation.has_blanks:
            self.fill_blanks(allocation, offset, size, type_)
        return decode(self.layout, type_, allocation.data, allocation.mask, offset)

    def store(self, address: Datum, value: Datum, type_: Type = PTR, align: int = 1) -> None:
        if (words := self._words.get(type_.text)) and type(value) is int:
            allocation, offset = self.reach(address, words.size, "writes", align)
            allocation.put(offset, words.pack(value & ones(8 * words.size)))
        elif size := self.layout.store_size(type_):
            allocation, offset = self.reach(address, size, "writes", align)
            allocation.put(offset, *encode(self.layout, type_, value))

    def read(self, address: Datum, size: int, align: int = 1) -> tuple[bytearray, bytearray]:
        """The bytes and their mask."""
        if not size:
            return bytearray(), bytearray()
        allocation, offset = self.reach(address, size, "reads", align)
        if allocation.has_blanks:
            self.fill_blanks(allocation, offset, size, None)
        return allocation.data[offset : offset + size], allocation.mask[offset : offset + size]

    def write(self, address: Datum, data: bytes | bytearray, mask: bytearray | None = None, align: int = 1) -> None:
        if data:
            allocation, offset = self.reach(address, len(data), "writes", align)
            allocation.put(offset, data, mask)

    def copy(self, target: Datum, source: Datum, size: int) -> None:
        self.write(target, *self.read(source, size))

    def defined_bytes(self, address: Datum, size: int) -> bytes:
        data, mask = self.read(address, size)
        if mask.count(0) != size:
            raise UndefinedBehaviour(UndefinedKind.UNDEFINED, "hands undefined bytes to a library function")
        return bytes(data)

    def string(self, address: Datum, longest: int = MOST_BYTES) -> bytes:
        """Up to the first zero byte."""
        if not longest:
            return b""
        allocation, offset = self.reach(address, 1)
        end = allocation.data.find(0, offset)
        if end >= 0 and allocation.mask.count(0, offset, end + 1) == end + 1 - offset:
            return bytes(allocation.data[offset : min(end, offset + longest)])
        text = bytearray()
        while len(text) < longest and (byte := known(self.load(address + len(text), I8), "reads a string with")):
            text.append(byte)
        return bytes(text)


def _lengthen(allocation: Allocation, size: int) -> None:
    added = align_up(size, 256) - allocation.size
    allocation.data += bytes([BLANK if allocation.has_blanks else 0]) * added
    allocation.mask += UNDEFINED * added
    allocation.size += added
    allocation.become(State.LIVE)


def _overrun(allocation: Allocation, offset: int, size: int, verb: Verb) -> UndefinedBehaviour:
    place = f"at offset {offset} of {allocation}, which has {in_bytes(allocation.size)}"
    return UndefinedBehaviour(UndefinedKind.OVERRUN, f"{verb} {in_bytes(size)} {place}", allocation, size)


def _ended(allocation: Allocation, size: int, verb: Verb) -> UndefinedBehaviour:
    if allocation.state is State.DORMANT:
        kind, what = UndefinedKind.OUTSIDE_LIFETIME, f"{allocation} outside its lifetime"
    elif allocation.storage is Storage.STACK:
        kind, what = UndefinedKind.DEAD_STACK, f"{allocation} on a stack that is gone"
    else:
        kind, what = UndefinedKind.FREED, f"{in_bytes(size)} of {allocation} after it was freed"
    return UndefinedBehaviour(kind, f"{verb} {what}", allocation, size, verb)
