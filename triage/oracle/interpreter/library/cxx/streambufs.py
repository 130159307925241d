"""Stream buffers: the base class, that of the terminal, and that of string streams."""

from __future__ import annotations

from enum import IntEnum
from operator import attrgetter

from splitter.ir.types import I8, I32

from ...data import Datum, known, ones
from ...halts import NotModelled
from ..model import Declined, Model, refusing, succeed
from ..objects import WORD, Field, Static, View, address_of, lasting, number_from
from ..printing import STDERR, STDOUT
from ..rtti import FILEBUF, STREAMBUF, STRINGBUF
from . import locales
from .classes import Method, add_destructors, constructors, member, methods, on, vptr, vtable
from .strings import String

EOF = -1
APPEND, AT_END, IN, OUT = 1, 2, 8, 16
BEGINNING, CURRENT, END = 0, 1, 2
OPEN_MODE, SEEK, POSITION = "St13_Ios_Openmode", "lSt12_Ios_Seekdir", "St4fposI11__mbstate_tE"
NOWHERE = (ones(64), 0)
_LEAST_ROOM = 512
#: Where a file buffer has its file.
_FILE = 104
#: The buffers of the standard streams, each with what it writes to.
TERMINALS = {"cout.buffer": STDOUT, "cerr.buffer": STDERR}


class Slot(IntEnum):
    SET_BUFFER, SEEK, SEEK_POSITION, SYNC, AVAILABLE, READ, UNDERFLOW, TAKE, PUT_BACK, WRITE, OVERFLOW = range(3, 14)


class Buffer(View):
    get_start, get_next, get_end = Field(8), Field(16), Field(24)
    put_start, put_next, put_end = Field(32), Field(40), Field(48)

    def construct(self, class_name: str = STREAMBUF) -> None:
        self.fill(vptr(class_name), 0, 0, 0, 0, 0, 0, locales.LOCALE)

    def _ask(self, slot: Slot, *arguments: int) -> int:
        return number_from(self.call_virtual(slot, *[argument & ones(32) for argument in arguments]), 32)

    def _byte_at(self, address: int) -> int:
        return known(self.memory.load(address, I8), "reads from a stream")

    @property
    def terminal(self) -> str | None:
        return TERMINALS.get((self.processor.program.space.symbol_at(self.address) or " ")[1:])

    @property
    def is_device(self) -> bool:
        """Whether it belongs to a file or to the standard input."""
        return self.processor.program.space.symbol_at(self.table) == f"@_ZTV{FILEBUF}"

    def peek(self) -> int:
        place = self.get_next
        return self._byte_at(place) if place < self.get_end else self._ask(Slot.UNDERFLOW)

    def take(self) -> int:
        place = self.get_next
        if place >= self.get_end:
            return self._ask(Slot.TAKE)
        self.get_next = place + 1
        return self._byte_at(place)

    def advance(self) -> int:
        """Takes one character, and gives the one after it."""
        return EOF if self.take() == EOF else self.peek()

    def put_back(self, byte: int = EOF) -> int:
        if self.get_start < self.get_next and byte in (EOF, self._byte_at(self.get_next - 1)):
            self.get_next -= 1
            return self._byte_at(self.get_next)
        return self._ask(Slot.PUT_BACK, byte)

    def sync(self) -> int:
        return 0 if self.terminal else self._ask(Slot.SYNC)

    def put_each(self, text: bytes) -> int:
        """As by sputc. Returns how many were taken."""
        if terminal := self.terminal:
            if text:
                self.processor.world.output(terminal, text)
            return len(text)
        done = 0
        while done < len(text):
            place = self.put_next
            if piece := text[done : done + max(self.put_end - place, 0)]:
                self.memory.write(place, piece)
                self.put_next = place + len(piece)
            elif self._ask(Slot.OVERFLOW, text[done]) == EOF:
                break
            done += len(piece) or 1
        return done

    def put(self, text: bytes) -> int:
        """As by sputn."""
        if self.terminal or self.processor.program.space.symbol_at(self.virtual(Slot.WRITE)) == f"@{_WRITE}":
            return self.put_each(text)
        return number_from(self.call_virtual(Slot.WRITE, lasting(self.processor, text), len(text)))


class FileBuffer(Buffer):
    """Only one that has never been opened is modelled. Files are left to the world."""

    SIZE = 240
    has_been_opened = Field(_FILE)

    def construct(self, class_name: str = FILEBUF) -> None:
        self.fill(bytes(self.SIZE))
        super().construct(class_name)

    def open(self, *ignored: Datum) -> None:
        self.has_been_opened = 1
        raise Declined

    def refuse(self) -> int:
        """As `close` and `is_open` do."""
        if self.has_been_opened:
            raise Declined
        return 0


class StringBuffer(Buffer):
    """The string's size lags behind what has been written into its room. `get_end` marks the end of the text, also
    where nothing may be read, until `put_next` passes it."""

    SIZE = 104
    mode = Field(64, I32)

    @property
    def string(self) -> String:
        return String(self.processor, self.address + 72)

    def open(self, mode: int, text: bytes | None) -> None:
        self.construct(STRINGBUF)
        self.mode = mode
        String.construct(self.processor, self.address + 72, text or b"")
        if text is not None:
            self.start_over(mode)

    def start_over(self, mode: Datum) -> None:
        self.mode = mode
        self.point_at(self.string.data, 0, self.string.size if mode & (APPEND | AT_END) else 0)

    def point_at(self, start: Datum, read: Datum, written: Datum) -> None:
        string, mode = self.string, self.mode
        if start != string.data:
            raise NotModelled("a string stream with a buffer of the program's own")
        end = start + string.size
        if mode & (IN | OUT):
            self.fill(*((start, start + read, end) if mode & IN else (end, end, end)), offset=8)
        if mode & OUT:
            self.fill(start, start + written, start + string.capacity, offset=32)

    def catch_up(self) -> None:
        end = self.put_next
        if end > self.get_end:
            self.fill(*((self.get_start, self.get_next, end) if self.mode & IN else (end, end, end)), offset=8)

    def extent(self) -> tuple[int, int]:
        """The size of the text, and its address."""
        if not self.put_next:
            return self.string.size, self.string.data
        return max(self.put_next, self.get_end) - self.put_start, self.put_start

    def copy_text(self, result: Datum) -> None:
        size, start = self.extent()
        String.construct(self.processor, result).assign(self.memory.defined_bytes(start, size))

    def move_text(self, result: Datum) -> None:
        size, start = self.extent()
        self.string.assign(self.memory.defined_bytes(start, size))
        self.string.move_to(result)
        self.point_at(self.string.data, 0, 0)

    def set_text(self, original: Datum) -> None:
        self.string.assign(String(self.processor, original).text)
        self.start_over(self.mode)

    def take_text(self, original: Datum) -> None:
        source = String(self.processor, original)
        self.string.destroy()
        source.move_to(self.string.address)
        self.start_over(self.mode)

    def take_over(self, other: StringBuffer) -> None:
        """Constructs it as the moved `other`."""
        (size, start), old = other.extent(), other.string.data
        places = [other.get_start, other.get_next, other.get_end, other.put_start, other.put_next, other.put_end]
        self.open(other.mode, None)
        other.string.assign(self.memory.defined_bytes(start, size))
        other.string.move_to(self.string.address)
        self.fill(*[place and place - old + self.string.data for place in places], offset=8)
        other.point_at(other.string.data, 0, 0)

    def overflow(self, character: Datum) -> int:
        byte, string = number_from(character, 32), self.string
        if not self.mode & OUT or byte == EOF:
            return 0 if self.mode & OUT else EOF
        read, written = self.get_next - self.get_start, self.put_next - self.put_start
        if self.put_next < self.put_end:
            self.put_each(bytes([byte]))
            return byte
        text = self.memory.defined_bytes(self.put_start, written) + bytes([byte])
        if len(text) > string.capacity:
            string.adopt(max(2 * string.capacity, _LEAST_ROOM))
        string.assign(text)
        self.point_at(string.data, read, len(text))
        return byte

    def available(self) -> int:
        self.catch_up()
        return self.get_end - self.get_next if self.mode & IN else -1

    def underflow(self) -> int:
        return self.peek() if self.available() > 0 else EOF

    def refuse_back(self, character: Datum) -> int:
        byte = number_from(character, 32)
        if self.get_start >= self.get_next or not self.mode & OUT:
            return EOF
        self.get_next -= 1
        if byte != EOF:
            self.memory.store(self.get_next, byte, I8)
        return max(byte, 0)

    def seek(self, offset: Datum, origin: Datum, wanted: Datum) -> tuple[int, int]:
        sides = wanted & (IN | OUT)
        if not sides or sides & ~self.mode or (origin == CURRENT and sides == IN | OUT):
            return NOWHERE
        self.catch_up()
        start, current = (self.get_start, self.get_next) if sides == IN else (self.put_start, self.put_next)
        place = {BEGINNING: start, CURRENT: current, END: self.get_end}[origin] + number_from(offset)
        if not start <= place <= self.get_end:
            return NOWHERE
        if sides & IN:
            self.get_next = place
        if sides & OUT:
            self.put_next = place
        return place - start, 0


def _write(buffer: Buffer, start: Datum, size: Datum) -> int:
    return buffer.put_each(buffer.memory.defined_bytes(start, number_from(size)))


def _read(buffer: Buffer, target: Datum, size: Datum) -> int:
    count = 0
    while count < number_from(size) and (byte := buffer.take()) != EOF:
        buffer.memory.store(target + count, byte, I8)
        count += 1
    return count


def _take_after_underflow(buffer: Buffer) -> int:
    return EOF if number_from(buffer.call_virtual(Slot.UNDERFLOW), 32) == EOF else buffer.take()


def _put_one(buffer: Buffer, character: Datum) -> int:
    byte = number_from(character, 32)
    return 0 if byte == EOF else byte if buffer.put_each(bytes([byte & 0xFF])) else EOF


def _copy(buffer: Buffer, original: Datum) -> int:
    buffer.memory.copy(buffer.address + WORD, original + WORD, 7 * WORD)
    return buffer.address


def _available(buffer: Buffer) -> Datum:
    return buffer.get_end - buffer.get_next or buffer.call_virtual(Slot.AVAILABLE)


def _forwarding(slot: Slot) -> Method:
    return lambda buffer, *arguments: buffer.call_virtual(slot, *arguments)


def _bumper(name: str) -> Method:
    return lambda buffer, count: setattr(buffer, name, getattr(buffer, name) + number_from(count, 32))


_DEVICE, _MUTEX = "device.transfer", "syncbuf.mutex"
_WRITE = member(STREAMBUF, "6xsputnEPKcl")
#: In the order of the vtable.
_VIRTUALS: dict[str, Method] = {
    "5imbueERKSt6locale": lambda buffer, locale: None,
    "6setbufEPcl": lambda buffer, start, size: buffer.address,
    f"7seekoffE{SEEK}{OPEN_MODE}": lambda buffer, *ignored: NOWHERE,
    f"7seekposE{POSITION}{OPEN_MODE}": lambda buffer, *ignored: NOWHERE,
    "4syncEv": lambda buffer: 0,
    "9showmanycEv": lambda buffer: 0,
    "6xsgetnEPcl": _read,
    "9underflowEv": lambda buffer: EOF,
    "5uflowEv": _take_after_underflow,
    "9pbackfailEi": lambda buffer, character: EOF,
    "6xsputnEPKcl": _write,
    "8overflowEi": lambda buffer, character: _put_one(buffer, character) if buffer.terminal else EOF,
}
_MEMBERS: dict[str, Method] = {
    **constructors({"v": Buffer.construct}),
    **{f"{name}ERKS2_": _copy for name in ("C2", "aS")},
    "4setgEPcS3_S3_": lambda buffer, start, place, end: buffer.fill(start, place, end, offset=8),
    "4setpEPcS3_": lambda buffer, start, end: buffer.fill(start, start, end, offset=32),
    "5gbumpEi": _bumper("get_next"),
    "5pbumpEi": _bumper("put_next"),
    "5sgetcEv": Buffer.peek,
    "6sbumpcEv": Buffer.take,
    "6snextcEv": Buffer.advance,
    "7sungetcEv": Buffer.put_back,
    "9sputbackcEc": lambda buffer, character: buffer.put_back(character & 0xFF),
    "5sputcEc": lambda buffer, character: _put_one(buffer, number_from(character, 8) & 0xFF),
    "8in_availEv": _available,
    "5sgetnEPcl": _forwarding(Slot.READ),
    "5sputnEPKcl": _forwarding(Slot.WRITE),
    "7pubsyncEv": _forwarding(Slot.SYNC),
    "9pubsetbufEPcl": _forwarding(Slot.SET_BUFFER),
    f"10pubseekoffE{SEEK}{OPEN_MODE}": _forwarding(Slot.SEEK),
    f"10pubseekposE{POSITION}{OPEN_MODE}": _forwarding(Slot.SEEK_POSITION),
}
_POINTERS = {"5eback": "get_start", "4gptr": "get_next", "5egptr": "get_end"}
_POINTERS |= {"5pbase": "put_start", "4pptr": "put_next", "5epptr": "put_end"}


def _refuse_buffer(buffer: StringBuffer, start: Datum, size: Datum) -> int:
    if start:
        buffer.point_at(start, 0, 0)
    return buffer.address


_STRING_VIRTUALS: dict[str, Method] = {
    "6setbufEPcl": _refuse_buffer,
    f"7seekoffE{SEEK}{OPEN_MODE}": StringBuffer.seek,
    f"7seekposE{POSITION}{OPEN_MODE}": lambda buffer, place, state, wanted: buffer.seek(
        place, BEGINNING, wanted & buffer.mode
    ),
    "9showmanycEv": StringBuffer.available,
    "9underflowEv": StringBuffer.underflow,
    "9pbackfailEi": StringBuffer.refuse_back,
    "8overflowEi": StringBuffer.overflow,
}
_STRING = "NS_12basic_stringIcS2_S3_EE"


def text_members(class_name: str, offset: int) -> dict[str, Model]:
    """`str` and `view`, of a string buffer or of a stream that has one at this offset."""

    def giving(method: Method) -> Model:
        return lambda processor, result, address: method(StringBuffer(processor, address + offset), result)

    return {
        **{member(class_name, "3strEv", qualifier): giving(StringBuffer.copy_text) for qualifier in ("K", "KR")},
        member(class_name, "3strEv", "O"): giving(StringBuffer.move_text),
        member(class_name, "4viewEv", "K"): on(StringBuffer, StringBuffer.extent, offset),
        member(class_name, f"3strERK{_STRING}"): on(StringBuffer, StringBuffer.set_text, offset),
        member(class_name, f"3strEO{_STRING}"): on(StringBuffer, StringBuffer.take_text, offset),
    }


def _open_with_moved(buffer: StringBuffer, text: Datum, mode: Datum) -> None:
    buffer.open(mode, None)
    buffer.take_text(text)


#: By the manglings of their parameters. Each takes the mode last, or nothing.
OPENERS: dict[str, Method] = {
    OPEN_MODE: lambda buffer, mode: buffer.open(mode, None),
    f"RK{_STRING}{OPEN_MODE}": lambda buffer, text, mode: buffer.open(mode, String(buffer.processor, text).text),
    f"O{_STRING}{OPEN_MODE}": _open_with_moved,
}
_STRING_MEMBERS: dict[str, Method] = {
    **constructors(OPENERS),
    **constructors(dict.fromkeys(("v", "RKS3_"), lambda buffer, *allocator: buffer.open(IN | OUT, None))),
    **constructors({"OS4_": lambda buffer, other: buffer.take_over(StringBuffer(buffer.processor, other))}),
    f"17_M_stringbuf_initE{OPEN_MODE}": StringBuffer.start_over,
    "7_M_syncEPcmm": StringBuffer.point_at,
    "8_M_pbumpEPcS5_l": lambda buffer, start, end, count: buffer.fill(start, start + count, end, offset=32),
    "15_M_update_egptrEv": StringBuffer.catch_up,
}

MODELS: dict[str, Model] = {
    **methods(STREAMBUF, Buffer, _VIRTUALS | _MEMBERS),
    **{member(STREAMBUF, f"{name}Ev", "K"): on(Buffer, attrgetter(field)) for name, field in _POINTERS.items()},
    member(STREAMBUF, "6getlocEv", "K"): locales.construct,
    **methods(STRINGBUF, StringBuffer, _STRING_VIRTUALS | _STRING_MEMBERS),
    **text_members(STRINGBUF, 0),
    **methods(FILEBUF, FileBuffer, constructors({"v": FileBuffer.construct})),
    member(FILEBUF, f"4openEPKc{OPEN_MODE}"): on(FileBuffer, FileBuffer.open),
    member(FILEBUF, "5closeEv"): on(FileBuffer, FileBuffer.refuse),
    "_ZNKSt12__basic_fileIcE7is_openEv": on(FileBuffer, FileBuffer.refuse, -_FILE),
    "_ZNSt12__basic_fileIcED1Ev": succeed,
    _DEVICE: refusing("direct use of the buffer of a file or of the standard input"),
}
MODELS["_ZSt19__syncbuf_get_mutexPv"] = lambda processor, buffer: address_of(processor, _MUTEX)
add_destructors(MODELS, FILEBUF, succeed)
add_destructors(MODELS, STREAMBUF, succeed)
add_destructors(MODELS, STRINGBUF, lambda processor, buffer: StringBuffer(processor, buffer).string.destroy())

_TABLE = [member(STREAMBUF, name) for name in _VIRTUALS]
_STRING_TABLE = [member(STRINGBUF if name in _STRING_VIRTUALS else STREAMBUF, name) for name in _VIRTUALS]
STATICS = {
    f"_ZTV{STREAMBUF}": vtable(STREAMBUF, *_TABLE),
    f"_ZTV{STRINGBUF}": vtable(STRINGBUF, *_STRING_TABLE),
    f"_ZTV{FILEBUF}": vtable(FILEBUF, *[_DEVICE] * len(_TABLE)),
    **{name: Static([vptr(STREAMBUF), 0, 0, 0, 0, 0, 0, locales.LOCALE]) for name in TERMINALS},
    _MUTEX: Static([bytes(64)], is_constant=False),
    "cin.buffer": Static([vptr(FILEBUF), 0, 0, 0, 0, 0, 0, locales.LOCALE]),
}
