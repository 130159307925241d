"""Writing to a stream, with the formats of the classic locale."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from splitter.ir.types import I8

from ... import floats
from ...data import Datum, known, ones, signed
from ...halts import NotModelled
from ...processor import Processor
from .. import decimals
from ..model import Model
from ..objects import View
from ..printing import WIDEST_FIELD, pointer_text
from ..rtti import CHAR, CHAR_AND_ALLOCATOR, OSTREAM, STREAMBUF
from . import ios
from .classes import Method, methods, on
from .ios import BAD, FAILED, Transfer
from .streambufs import CURRENT, EOF, NOWHERE, OUT, POSITION, SEEK, Buffer, Slot
from .strings import String

#: The mangling of each integer type, with its width and whether it has a sign.
INTEGERS = {"s": (16, True), "t": (16, False), "i": (32, True), "j": (32, False)}
INTEGERS |= {"l": (64, True), "m": (64, False), "x": (64, True), "y": (64, False)}


class _Output(Transfer):
    def prepare(self) -> bool:
        """As the constructor of a sentry."""
        if not self.state:
            self.flush_tie()
        if self.state & BAD:
            self.report(FAILED)
        return not self.state

    def finish(self) -> None:
        if self.flags & ios.UNIT_BUFFER and not self.state and self.buffer.sync() == -1:
            self.report(BAD)

    def send(self, write: Callable[[Buffer], bool]) -> int:
        if self.prepare():
            is_whole = True
            with self.guarded():
                is_whole = write(self.buffer)
            self.report(0 if is_whole else BAD)
            self.finish()
        return self.start

    def _padding(self, size: int) -> bytes:
        width = self.exchange("width", 0)
        if width > WIDEST_FIELD:
            raise NotModelled("a field this wide")
        return bytes([self.filler & 0xFF]) * (width - size) if width > size else b""

    @property
    def _adjustment(self) -> int:
        return self.flags & (ios.LEFT | ios.RIGHT | ios.INTERNAL)

    def text(self, text: bytes) -> int:
        def write(buffer: Buffer) -> bool:
            padding = self._padding(len(text))
            before, after = (b"", padding) if padding and self._adjustment == ios.LEFT else (padding, b"")
            return buffer.put_each(before) + buffer.put(text) + buffer.put_each(after) == len(text + padding)

        return self.send(write)

    def _number(self, prefix: bytes, digits: bytes) -> int:
        def write(buffer: Buffer) -> bool:
            padding = self._padding(len(prefix + digits))
            if self._adjustment == ios.LEFT:
                text = prefix + digits + padding
            else:
                text = prefix + padding + digits if self._adjustment == ios.INTERNAL else padding + prefix + digits
            return buffer.put(text) == len(text)

        return self.send(write)

    def integer(self, value: Datum, bits: int, is_signed: bool) -> int:
        value, flags, base = known(value, "prints") & ones(bits), self.flags, self.base
        shows_base = bool(flags & ios.SHOWBASE and value)
        if base == 16:
            prefix, digits = (b"0X", b"%X") if flags & ios.UPPERCASE else (b"0x", b"%x")
            return self._number(prefix * shows_base, digits % value)
        if base == 8:
            return self._number(b"", b"0" * shows_base + b"%o" % value)
        value = signed(value, bits) if is_signed else value
        return self._number(b"-" if value < 0 else b"+" * bool(is_signed and flags & ios.SHOWPOS), b"%d" % abs(value))

    def boolean(self, value: Datum) -> int:
        if self.flags & ios.BOOLALPHA:
            return self._number(b"", b"true" if known(value, "prints") else b"false")
        return self.integer(value, 64, True)

    def floating(self, value: Datum, code: str) -> int:
        value, flags, type_name = known(value, "prints"), self.flags, decimals.float_type(self.processor, code)
        if type_name == "float":
            value, type_name = floats.converted(value, type_name, "double"), "double"
        conversion = "gfea"[bool(flags & ios.FIXED) + 2 * bool(flags & ios.SCIENTIFIC)]
        precision = -1 if conversion == "a" else self.precision
        if precision > WIDEST_FIELD:
            raise NotModelled("a precision this great")
        digits = decimals.written(value, type_name, conversion, precision, bool(flags & ios.SHOWPOINT))
        prefix = decimals.sign_of(value, type_name) or "+" * bool(flags & ios.SHOWPOS)
        if not prefix and digits.startswith("0x"):
            prefix, digits = "0x", digits[2:]
        if flags & ios.UPPERCASE and conversion != "f":
            prefix, digits = prefix.upper(), digits.upper()
        return self._number(prefix.encode(), digits.encode())

    def pointer(self, address: Datum) -> int:
        if not known(address, "prints"):
            return self._number(b"", b"0")
        return self._number(b"0x", pointer_text(self.processor, address)[2:])

    def c_string(self, address: Datum) -> int:
        if known(address, "prints"):
            return self.text(self.memory.string(address))
        self.report(BAD)
        return self.start

    def put(self, character: Datum) -> int:
        return self.send(lambda buffer: buffer.put_each(_character(character)) == 1)

    def write(self, start: Datum, size: Datum) -> int:
        return self.send(lambda buffer: buffer.put(self.bytes_at(start, size)) == size)

    def bytes_at(self, start: Datum, size: Datum) -> bytes:
        self.processor.charge(known(size, "prints"))
        return self.memory.defined_bytes(start, size)

    def end_line(self) -> int:
        self.put(ord("\n"))
        return self.flush()

    def drain(self, address: Datum) -> int:
        """Copies all that another buffer has."""
        source, text = Buffer(self.processor, address), bytearray()
        if self.prepare():
            while (byte := source.take()) != EOF:
                text.append(byte)
            self.report(0 if text and self.buffer.put_each(bytes(text)) else FAILED)
            self.finish()
        return self.start

    def tell(self) -> Datum:
        return NOWHERE if self.state & (BAD | FAILED) else self.buffer.call_virtual(Slot.SEEK, 0, CURRENT, OUT)

    def seek(self, *place: Datum, slot: Slot) -> int:
        if not self.state & (BAD | FAILED) and self.buffer.call_virtual(slot, *place, OUT)[0] == NOWHERE[0]:
            self.report(FAILED)
        return self.start


def _character(value: Datum) -> bytes:
    return bytes([known(value, "prints") & 0xFF])


def _construct_sentry(processor: Processor, sentry: Datum, address: Datum) -> None:
    View(processor, sentry).fill(int(_Output(processor, address).prepare()), address)


_NUMBERS: dict[str, Method] = {
    **{code: partial(_Output.integer, bits=bits, is_signed=is_signed) for code, (bits, is_signed) in INTEGERS.items()},
    **{code: partial(_Output.floating, code=code) for code in "fde"},
    "b": _Output.boolean,
    "PKv": _Output.pointer,
}
_MEMBERS: dict[str, Method] = {
    **{f"lsE{code}": method for code, method in _NUMBERS.items()},
    **{f"9_M_insertI{code}EERSoT_": method for code, method in _NUMBERS.items() if code not in "stijf"},
    "lsEDn": lambda stream, null: stream.text(b"nullptr"),
    f"lsEP{STREAMBUF}": _Output.drain,
    "3putEc": _Output.put,
    "5writeEPKcl": _Output.write,
    "5flushEv": _Output.flush,
    "5tellpEv": _Output.tell,
    f"5seekpE{SEEK}": partial(_Output.seek, slot=Slot.SEEK),
    f"5seekpE{POSITION}": partial(_Output.seek, slot=Slot.SEEK_POSITION),
}
_ANY_STREAM, _CHAR_STREAM = "RSt13basic_ostreamIT_T0_E", "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_"
_FUNCTIONS: dict[str, Method] = {
    **{f"{_CHAR_STREAM}PK{code}": _Output.c_string for code in "cah"},
    **{f"{_CHAR_STREAM}{code}": lambda stream, value: stream.text(_character(value)) for code in "cah"},
    f"_ZStls{CHAR_AND_ALLOCATOR}{_ANY_STREAM}S7_RKNSt7__cxx1112basic_stringIS4_S5_T1_EE": (
        lambda stream, string: stream.text(String(stream.processor, string).text)
    ),
    f"_ZSt16__ostream_insert{CHAR}{_ANY_STREAM}S6_PKS3_l": (
        lambda stream, start, size: stream.text(stream.bytes_at(start, size))
    ),
    f"_ZSt4endl{CHAR}{_ANY_STREAM}S6_": _Output.end_line,
    f"_ZSt4ends{CHAR}{_ANY_STREAM}S6_": lambda stream: stream.put(0),
    f"_ZSt5flush{CHAR}{_ANY_STREAM}S6_": _Output.flush,
}

MODELS: dict[str, Model] = {
    **methods(OSTREAM, _Output, _MEMBERS),
    **{name: on(_Output, method) for name, method in _FUNCTIONS.items()},
    **ios.manipulators(OSTREAM, "ls", f"_ZStls{CHAR}{_ANY_STREAM}S6_"),
    "_ZNSo6sentryC1ERSo": _construct_sentry,
    "_ZNSo6sentryD1Ev": lambda processor, sentry: _Output(processor, processor.memory.load(sentry + 8)).finish(),
    "_ZNKSo6sentrycvbEv": lambda processor, sentry: processor.memory.load(sentry, I8),
}
