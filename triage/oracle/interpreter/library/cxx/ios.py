"""What all streams share: their state, their format flags and their buffer."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from splitter.ir.types import I8, I32

from ...data import Datum, known
from ...halts import NotModelled
from ...processor import Processor
from ...threads import Thrown
from .. import exceptions
from ..model import Declined, Model, succeed
from ..objects import WORD, Field, View, Word, address_of, call, number_from
from ..rtti import IOS, IOS_BASE
from . import locales
from .classes import Method, add_destructors, member, methods, on, vptr, vtable
from .errors import throw_ios_failure
from .streambufs import Buffer

BAD, AT_EOF, FAILED = 1, 2, 4
(
    BOOLALPHA, DECIMAL, FIXED, HEXADECIMAL, INTERNAL, LEFT, OCTAL, RIGHT,
    SCIENTIFIC, SHOWBASE, SHOWPOINT, SHOWPOS, SKIP_SPACES, UNIT_BUFFER, UPPERCASE,
) = (1 << bit for bit in range(15))  # fmt: skip
_BASES = {OCTAL: 8, DECIMAL: 10, HEXADECIMAL: 16}
_BASE_FIELD = OCTAL | DECIMAL | HEXADECIMAL
USUAL_FLAGS = SKIP_SPACES | DECIMAL
BUFFER_POINTER = "PSt15basic_streambufIcS1_E"
_STATE = "St12_Ios_Iostate"
_LOCAL_WORDS, _FACETS = 8, 240


def initial_words(
    local_words: Word, buffer: Word, tie: Word = 0, flags: int = USUAL_FLAGS, state: int = 0
) -> list[Word]:
    """All of a basic_ios after its vtable pointer."""
    base: list[Word] = [6, 0, flags, state, 0, bytes(2 * WORD * (1 + _LOCAL_WORDS)), _LOCAL_WORDS, local_words]
    return [*base, locales.LOCALE, tie, ord(" ") | 1 << 8, buffer, locales.CTYPE, 0, 0]


class Ios(View):
    """A basic_ios. One that an unknown constructor has made is left to the world."""

    precision, width = Field(8), Field(16)
    flags, throws_on, state = Field(24, I32), Field(28, I32), Field(32, I32)
    tie, filler, buffer_address = Field(216), Field(224, I8), Field(232)

    def __init__(self, processor: Processor, address: Datum) -> None:
        super().__init__(processor, address)
        if self.memory.load(self.address + _FACETS) != address_of(processor, locales.CTYPE):
            raise Declined

    @property
    def buffer(self) -> Buffer:
        return Buffer(self.processor, self.buffer_address)

    @property
    def base(self) -> int:
        """0 if the flags name none."""
        return _BASES.get(self.flags & _BASE_FIELD, 0)

    def clear(self, state: Datum) -> None:
        self.state = known(state, "gives a stream") | (0 if self.buffer_address else BAD)
        if self.state & self.throws_on:
            throw_ios_failure(self.processor, b"basic_ios::clear")

    def report(self, state: Datum) -> None:
        if state:
            self.clear(self.state | state)

    def exchange(self, field: str, value: Datum) -> int:
        earlier: int = getattr(self, field)
        setattr(self, field, value)
        return earlier

    def flush_tie(self) -> None:
        if tie := self.tie:
            Stream(self.processor, tie).flush()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """What a buffer throws only marks the stream as bad, unless the stream is to throw then."""
        try:
            yield
        except Thrown as thrown:
            self.state |= BAD
            if self.throws_on & BAD:
                raise
            exceptions.swallow(self.processor, thrown)


class Stream(Ios):
    """An istream or an ostream, at `start`. Its basic_ios is a virtual base."""

    def __init__(self, processor: Processor, address: Datum) -> None:
        super().__init__(processor, address + base_offset(processor, View(processor, address).table))
        self.start: int = address

    def flush(self) -> int:
        if self.buffer_address and not self.state:
            outcome = 0
            with self.guarded():
                outcome = BAD if self.buffer.sync() == -1 else 0
            self.report(outcome)
        return self.start


class Transfer(Stream):
    """A stream that is to be read or written. One on a file or on the standard input is left to the world."""

    def __init__(self, processor: Processor, address: Datum) -> None:
        super().__init__(processor, address)
        if self.buffer_address and self.buffer.is_device:
            raise Declined


def base_offset(processor: Processor, table: Datum) -> int:
    return number_from(processor.memory.load(View(processor, table).address - 3 * WORD))


def initialize(processor: Processor, address: Datum, buffer: Datum) -> None:
    words = initial_words(address + 64, known(buffer, "gives a stream"), state=0 if buffer else BAD)
    View(processor, address).fill(*words, offset=WORD)


def _construct_base(processor: Processor, address: Datum) -> None:
    View(processor, address).fill(vptr(IOS_BASE), *initial_words(address + 64, 0)[:9])


def _swap_bases(processor: Processor, one: Datum, other: Datum) -> None:
    """All between the vtable pointer and the pointer to the words, which stay where they are."""
    memory, size = processor.memory, 24 * WORD
    first, second = (memory.read(View(processor, address).address + WORD, size) for address in (one, other))
    memory.write(one + WORD, *second)
    memory.write(other + WORD, *first)


def _set_buffer(ios: Ios, buffer: Datum) -> int:
    earlier = ios.exchange("buffer_address", buffer)
    ios.clear(0)
    return earlier


def _set_exceptions(ios: Ios, mask: Datum) -> None:
    ios.throws_on = mask
    ios.clear(ios.state)


def _copy_format(ios: Ios, address: Datum) -> int:
    other = Ios(ios.processor, address)
    for field in ("precision", "width", "flags", "tie", "filler"):
        setattr(ios, field, getattr(other, field))
    ios.memory.copy(ios.address + 64, other.address + 64, 2 * WORD * _LOCAL_WORDS)
    _set_exceptions(ios, other.throws_on)
    return ios.address


def _free_indices() -> Iterator[int]:
    """The library keeps the first four."""
    return itertools.count(4)


def _xalloc(processor: Processor) -> int:
    index = next(processor.state_of(_free_indices))
    if index >= _LOCAL_WORDS:
        raise NotModelled("this many calls of xalloc")
    return index


def _set_flags(ios: Ios, flags: int, mask: int) -> None:
    ios.flags = ios.flags & ~mask | flags


def _manipulating(change: Callable[[Ios, int], object]) -> Model:
    def manipulate(processor: Processor, address: Datum, value: Datum) -> Datum:
        change(Stream(processor, address), number_from(value, 32))
        return address

    return manipulate


def _applying(to_base: bool) -> Model:
    def apply(processor: Processor, address: Datum, function: Datum) -> Datum:
        stream = Stream(processor, address)
        result = call(processor, known(function, "calls"), stream.address if to_base else address)
        return address if to_base or result is None else result

    return apply


_FLAG_OF_BASE = {base: flag for flag, base in _BASES.items()}
_MANIPULATORS: dict[str, Callable[[Ios, int], object]] = {
    "St5_Setw": lambda ios, width: ios.exchange("width", width),
    "St13_Setprecision": lambda ios, precision: ios.exchange("precision", precision),
    "St8_SetfillIS3_E": lambda ios, filler: ios.exchange("filler", filler),
    "St8_Setbase": lambda ios, base: _set_flags(ios, _FLAG_OF_BASE.get(base, 0), _BASE_FIELD),
    "St12_Setiosflags": lambda ios, flags: _set_flags(ios, flags, 0),
    "St14_Resetiosflags": lambda ios, flags: _set_flags(ios, 0, flags),
}


def manipulators(class_name: str, operator: str, free_operator: str) -> dict[str, Model]:
    """The overloads of `<<` or `>>` that only change the stream."""
    return {
        member(class_name, f"{operator}EPFR{class_name}S_E"): _applying(to_base=False),
        member(class_name, f"{operator}EPFR{IOS_BASE}S0_E"): _applying(to_base=True),
        member(class_name, f"{operator}EPFR{IOS}S3_E"): _applying(to_base=True),
        **{free_operator + name: _manipulating(change) for name, change in _MANIPULATORS.items()},
    }


_QUERIES: dict[str, Method] = {
    "7rdstateEv": lambda ios: ios.state,
    "4goodEv": lambda ios: int(not ios.state),
    "3eofEv": lambda ios: int(ios.state & AT_EOF != 0),
    "3badEv": lambda ios: int(ios.state & BAD != 0),
    **dict.fromkeys(("4failEv", "ntEv"), lambda ios: int(ios.state & (BAD | FAILED) != 0)),
    "cvbEv": lambda ios: int(ios.state & (BAD | FAILED) == 0),
    "10exceptionsEv": lambda ios: ios.throws_on,
    "3tieEv": lambda ios: ios.tie,
    "4fillEv": lambda ios: ios.filler,
    "5rdbufEv": lambda ios: ios.buffer_address,
    "5widenEc": lambda ios, character: character,
    "6narrowEcc": lambda ios, character, otherwise: character,
}
_CHANGES: dict[str, Method] = {
    f"5clearE{_STATE}": Ios.clear,
    f"8setstateE{_STATE}": lambda ios, state: ios.clear(ios.state | state),
    f"10exceptionsE{_STATE}": _set_exceptions,
    "3tieEPSo": lambda ios, tie: ios.exchange("tie", tie),
    "4fillEc": lambda ios, filler: ios.exchange("filler", filler),
    f"5rdbufE{BUFFER_POINTER}": _set_buffer,
    "7copyfmtERKS2_": _copy_format,
}

MODELS: dict[str, Model] = {
    **methods(IOS, Ios, _QUERIES, "K"),
    **methods(IOS, Ios, _CHANGES),
    **{member(IOS, f"{name}E{BUFFER_POINTER}"): initialize for name in ("4init", "C1", "C2")},
    **{member(name, f"C{kind}Ev"): _construct_base for name in (IOS, IOS_BASE) for kind in "12"},
    **{member(name, "5imbueERKSt6locale"): locales.construct for name in (IOS, IOS_BASE)},
    **{member(IOS_BASE, f"4Init{kind}Ev"): succeed for kind in ("C1", "C2", "D1", "D2")},
    member(IOS_BASE, "15sync_with_stdioEb"): lambda processor, wanted: 1,
    member(IOS_BASE, "7_M_swapERS_"): _swap_bases,
    member(IOS_BASE, "7_M_moveERS_"): lambda processor, address, other: processor.memory.copy(
        View(processor, address).address + WORD, other + WORD, 24 * WORD
    ),
    member(IOS, "15_M_cache_localeERKSt6locale"): on(
        View, lambda ios, _: ios.fill(locales.CTYPE, 0, 0, offset=_FACETS)
    ),
    member(IOS_BASE, "6xallocEv"): _xalloc,
}
for _class_name in (IOS, IOS_BASE):
    add_destructors(MODELS, _class_name, succeed)
STATICS = {f"_ZTV{name}": vtable(name) for name in (IOS, IOS_BASE)}
