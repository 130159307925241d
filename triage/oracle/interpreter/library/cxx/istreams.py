"""Reading from a stream."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from splitter.ir.types import I8, IntType

from ... import floats
from ...data import Datum, ones
from ...processor import Processor
from .. import decimals
from ..characters import SPACES
from ..model import Model
from ..objects import number_from
from ..rtti import CHAR, CHAR_AND_ALLOCATOR, ISTREAM
from . import ios
from .classes import Method, methods, on
from .ios import AT_EOF, BAD, FAILED, Transfer
from .ostreams import INTEGERS
from .streambufs import CURRENT, EOF, IN, NOWHERE, POSITION, SEEK, Slot
from .strings import String

_ENDLESS = ones(63)
_DIGITS = {8: rb"[0-7]*", 10: rb"\d*", 16: rb"(0x)?[\da-f]*", 0: rb"(0x[\da-f]*|0[0-7]*|[1-9]\d*)?"}
#: Each matches every beginning of a number, too.
_INTEGER = {base: re.compile(rb"(?i)[-+]?" + digits) for base, digits in _DIGITS.items()}
_FLOAT = re.compile(rb"(?i)[-+]?(\.?|(\d+\.?|\.\d)\d*(e[-+]?\d*)?)")
_TRUTH = re.compile(rb"t(r(ue?)?)?|f(a(l(se?)?)?)?")
_NEWLINE = ord("\n")


class _Input(Transfer):
    def __init__(self, processor: Processor, address: Datum) -> None:
        super().__init__(processor, address)
        #: The state bits that the operation under way has earned.
        self._outcome = 0

    def _count(self, count: int) -> None:
        self.memory.store(self.start + 8, count)

    def prepare(self, skips: bool) -> bool:
        """As the constructor of a sentry."""
        if not self.state:
            self.flush_tie()
            if skips and self.flags & ios.SKIP_SPACES:
                self._gather(lambda text, byte: byte in SPACES)
        if self.state or self._outcome:
            self.report(self._outcome | FAILED)
            return False
        return True

    def _receive(self, read: Callable[[], object], skips: bool = True) -> int:
        if self.prepare(skips):
            with self.guarded():
                read()
            self.report(self._outcome)
        return self.start

    def _unformatted(self, read: Callable[[], object]) -> int:
        self._count(0)
        return self._receive(read, skips=False)

    def _gather(self, accepts: Callable[[bytearray, int], object]) -> bytes:
        """Takes characters up to the first that does not suit those before it."""
        text, buffer = bytearray(), self.buffer
        byte = buffer.peek()
        while byte != EOF and accepts(text, byte):
            self.processor.spend(1)
            text.append(byte)
            byte = buffer.advance()
        self._fail_if(byte == EOF, AT_EOF)
        return bytes(text)

    def _matching(self, pattern: re.Pattern[bytes]) -> bytes:
        return self._gather(lambda text, byte: pattern.fullmatch(text + bytes([byte])))

    def _fail_if(self, condition: object, state: int = FAILED) -> None:
        if condition:
            self._outcome |= state

    def _integer(self, bits: int, is_signed: bool) -> int:
        text = self._matching(_INTEGER[self.base])
        value, length, is_beyond = decimals.read_bounded(text, self.base, bits, is_signed)
        self._fail_if(not text or length < len(text) or is_beyond)
        return value

    def integer(self, place: Datum, bits: int, is_signed: bool) -> int:
        return self._receive(lambda: self.memory.store(place, self._integer(bits, is_signed), IntType(bits)))

    def boolean(self, place: Datum) -> int:
        def read() -> None:
            if self.flags & ios.BOOLALPHA:
                word = self._matching(_TRUTH)
                value = int(word == b"true")
                self._fail_if(word not in (b"true", b"false"))
            else:
                value = self._integer(64, True)
                self._fail_if(value not in (0, 1))
            self.memory.store(place, int(value != 0), I8)

        return self._receive(read)

    def floating(self, place: Datum, code: str) -> int:
        def read() -> None:
            text, type_name = self._matching(_FLOAT), decimals.float_type(self.processor, code)
            form, (bits, length, _) = floats.format_of(type_name), decimals.read_float(text, type_name)
            self._fail_if(not text or length < len(text) or not form.is_finite(bits))
            if not form.is_finite(bits):
                bits = bits & form.sign | (form.infinity & ~ones(form.stored)) - 1
            self.memory.store(place, bits if length == len(text) else 0, IntType(form.sign.bit_length()))

        return self._receive(read)

    def _take_one(self, place: Datum) -> None:
        byte = self.buffer.take()
        self._fail_if(byte == EOF, AT_EOF | FAILED)
        if byte != EOF:
            self.memory.store(place, byte, I8)

    def character(self, place: Datum) -> int:
        return self._receive(lambda: self._take_one(place))

    def get_into(self, place: Datum) -> int:
        self._receive(lambda: self._take_one(place), skips=False)
        self._count(int(not self.state))
        return self.start

    def look(self, takes: bool) -> int:
        found = []

        def read() -> None:
            found.append(self.buffer.take() if takes else self.buffer.peek())
            self._fail_if(found[0] == EOF, AT_EOF | FAILED * takes)
            self._count(int(takes and found[0] != EOF))

        self._unformatted(read)
        return found[0] if found else EOF

    def _word(self, most: int, spare: int = 0) -> bytes:
        """`spare` characters of the room, or of the stream's width, are left."""
        width = self.exchange("width", 0)
        most = (min(width, most) if width > 0 else most) - spare
        text = self._gather(lambda text, byte: byte not in SPACES and len(text) < most)
        self._fail_if(not text)
        return text

    def word(self, address: Datum) -> int:
        return self._receive(lambda: String(self.processor, address).assign(self._word(_ENDLESS)))

    def word_into(self, target: Datum, room: Datum) -> int:
        return self._receive(lambda: self.memory.write(target, self._word(room, spare=1) + b"\0"))

    def text_into(self, target: Datum, room: Datum, delimiter: Datum = _NEWLINE) -> int:
        def read() -> None:
            text = self._gather(lambda text, byte: byte != delimiter & 0xFF and len(text) < room - 1)
            self.memory.write(target, text + b"\0")
            self._count(len(text))
            self._fail_if(not text)

        self.memory.write(target, b"\0"[:room])
        return self._unformatted(read)

    def _up_to(self, delimiter: int, most: int) -> tuple[bytes, bool]:
        """Also says whether the delimiter was found, and taken."""
        text = self._gather(lambda text, byte: byte != delimiter and len(text) < most)
        is_found = not self._outcome and self.buffer.peek() == delimiter
        if is_found:
            self.buffer.take()
        return text, is_found

    def line(self, address: Datum, delimiter: Datum = _NEWLINE) -> int:
        def read() -> None:
            text, is_found = self._up_to(delimiter & 0xFF, _ENDLESS)
            String(self.processor, address).assign(text)
            self._fail_if(not (text or is_found))

        return self._receive(read, skips=False)

    def line_into(self, target: Datum, room: Datum, delimiter: Datum = _NEWLINE) -> int:
        def read() -> None:
            text, is_found = self._up_to(delimiter & 0xFF, room - 1)
            self.memory.write(target, text + b"\0")
            self._count(len(text) + is_found)
            self._fail_if(not is_found and not (text and self._outcome))

        self.memory.write(target, b"\0"[:room])
        return self._unformatted(read)

    def ignore(self, most: Datum = 1, delimiter: Datum = EOF) -> int:
        def read() -> None:
            count, wanted = 0, number_from(delimiter, 32)
            while count < number_from(most):
                byte = self.buffer.take()
                self._fail_if(byte == EOF, AT_EOF)
                count += byte != EOF
                if byte in (EOF, wanted):
                    break
            self._count(count)

        return self._unformatted(read)

    def read(self, target: Datum, size: Datum) -> int:
        def read() -> None:
            count = number_from(self.buffer.call_virtual(Slot.READ, target, size))
            self._count(count)
            self._fail_if(count != size, AT_EOF | FAILED)

        return self._unformatted(read)

    def skip_spaces(self) -> int:
        return self._receive(lambda: self._gather(lambda text, byte: byte in SPACES), skips=False)

    def put_back(self, character: Datum = None) -> int:
        self.clear(self.state & ~AT_EOF)
        byte = EOF if character is None else character & 0xFF
        return self._unformatted(lambda: self._fail_if(self.buffer.put_back(byte) == EOF, BAD))

    def tell(self) -> Datum:
        return self.buffer.call_virtual(Slot.SEEK, 0, CURRENT, IN) if self.prepare(skips=False) else NOWHERE

    def seek(self, *place: Datum, slot: Slot) -> int:
        self.clear(self.state & ~AT_EOF)
        return self._receive(
            lambda: self._fail_if(self.buffer.call_virtual(slot, *place, IN)[0] == NOWHERE[0]), skips=False
        )


def _construct_sentry(processor: Processor, sentry: Datum, address: Datum, keeps_spaces: Datum) -> None:
    processor.memory.store(sentry, int(_Input(processor, address).prepare(not keeps_spaces)), I8)


_NUMBERS: dict[str, Method] = {
    **{code: partial(_Input.integer, bits=bits, is_signed=is_signed) for code, (bits, is_signed) in INTEGERS.items()},
    **{code: partial(_Input.floating, code=code) for code in "fde"},
    "b": _Input.boolean,
}
_MEMBERS: dict[str, Method] = {
    **{f"rsER{code}": method for code, method in _NUMBERS.items()},
    **{f"10_M_extractI{code}EERSiRT_": method for code, method in _NUMBERS.items() if code not in "si"},
    "3getEv": partial(_Input.look, takes=True),
    "4peekEv": partial(_Input.look, takes=False),
    "3getERc": _Input.get_into,
    **dict.fromkeys(("7getlineEPcl", "7getlineEPclc"), _Input.line_into),
    **dict.fromkeys(("6ignoreEv", "6ignoreEl", "6ignoreEli"), _Input.ignore),
    **dict.fromkeys(("5ungetEv", "7putbackEc"), _Input.put_back),
    **dict.fromkeys(("3getEPcl", "3getEPclc"), _Input.text_into),
    "4readEPcl": _Input.read,
    "5tellgEv": _Input.tell,
    f"5seekgE{SEEK}": partial(_Input.seek, slot=Slot.SEEK),
    f"5seekgE{POSITION}": partial(_Input.seek, slot=Slot.SEEK_POSITION),
}
_ANY_STREAM = "RSt13basic_istreamIT_T0_E"
_WITH_STRING = f"{CHAR_AND_ALLOCATOR}{_ANY_STREAM}S7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE"
_FUNCTIONS: dict[str, Method] = {
    f"_ZStrs{CHAR}{_ANY_STREAM}S6_RS3_": _Input.character,
    **{f"_ZStrsISt11char_traitsIcEERSt13basic_istreamIcT_ES5_R{code}": _Input.character for code in "ah"},
    "_ZSt17__istream_extractRSiPcl": _Input.word_into,
    f"_ZStrs{_WITH_STRING}": _Input.word,
    **{f"_ZSt7getline{_WITH_STRING}{delimiter}": _Input.line for delimiter in ("", "S4_")},
    f"_ZSt2ws{CHAR}{_ANY_STREAM}S6_": _Input.skip_spaces,
}

MODELS: dict[str, Model] = {
    **methods(ISTREAM, _Input, _MEMBERS),
    **{name: on(_Input, method) for name, method in _FUNCTIONS.items()},
    **ios.manipulators(ISTREAM, "rs", f"_ZStrs{CHAR}{_ANY_STREAM}S6_"),
    "_ZNKSi6gcountEv": on(_Input, lambda stream: stream.memory.load(stream.start + 8)),
    "_ZNSi6sentryC1ERSib": _construct_sentry,
    "_ZNKSi6sentrycvbEv": lambda processor, sentry: processor.memory.load(sentry, I8),
}
