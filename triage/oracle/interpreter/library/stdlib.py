"""stdlib.h as glibc has it: numbers from text, sorting and random numbers. And sscanf and anonymous mmap."""

import os
import re
from collections import deque
from collections.abc import Callable
from functools import cmp_to_key

from splitter.ir.layout import align_up
from splitter.ir.types import IntType

from .. import floats
from ..addresses import PAGE
from ..data import Datum, known, ones
from ..halts import NotModelled
from ..memory import Storage
from ..processor import Processor
from . import decimals
from .characters import SPACES
from .model import ERANGE, Declined, Model
from .objects import call, lasting, number_from
from .printing import integer_bits
from .threads import fail_with

_SCAN = re.compile(rb"%(\*?)(\d*)(hh|h|ll|l|j|z|t|L|)(\[\^?\]?[^]]*\]|.?)|\s+|.", re.DOTALL)
_FIXED, _ANONYMOUS = 0x10, 0x20
_SCANNED_BASES = {b"d": 10, b"u": 10, b"x": 16, b"X": 16, b"o": 8, b"i": 0}


def _reader(parse: Callable[[Processor, bytes, int], tuple[int, int, bool]]) -> Model:
    """For strtol and the like. `parse` gives the result, the length of its text, and whether it is out of range."""

    def read(processor: Processor, start: Datum, end: Datum = 0, base: Datum = 10) -> int:
        text = processor.memory.string(start)
        number = text.lstrip(SPACES)
        value, length, is_beyond = parse(processor, number, known(base, "takes for a base"))
        if end:
            processor.memory.store(end, start + (length and len(text) - len(number) + length))
        if is_beyond:
            fail_with(processor, ERANGE)
        return value

    return read


def _integer_reader(is_signed: bool) -> Model:
    return _reader(lambda processor, text, base: decimals.read_bounded(text, base, 64, is_signed))


def _float_reader(code: str) -> Model:
    return _reader(lambda processor, text, base: decimals.read_float(text, decimals.float_type(processor, code)))


def _scan_one(processor: Processor, text: bytes, length: bytes, conversion: bytes) -> tuple[bytes, int]:
    """The bytes to store, and how much of the text they stand for."""
    if conversion in _SCANNED_BASES:
        value, used = decimals.read_integer(text, _SCANNED_BASES[conversion])
        bits = integer_bits(processor, length)
        return (value & ones(bits)).to_bytes(bits // 8, "little"), used
    if conversion in (b"f", b"e", b"g"):
        type_name = decimals.float_type(processor, {b"": "f", b"l": "d"}.get(length, "e"))
        value, used, _ = decimals.read_float(text, type_name)
        return value.to_bytes(floats.format_of(type_name).sign.bit_length() // 8, "little"), used
    if conversion == b"c" and not length:
        return text, len(text)
    if conversion[:1] not in (b"s", b"[") or length or b"\\" in conversion:
        raise NotModelled(f"the scanf conversion {conversion.decode('latin-1')}")
    found = re.match(rb"\S+" if conversion == b"s" else conversion + b"+", text)
    return (found[0] + b"\0", found.end()) if found else (b"", 0)


def _sscanf(processor: Processor, source: Datum, template: Datum, *arguments: Datum) -> int:
    whole = text = processor.memory.string(source)
    places, count = iter(arguments), 0
    for directive in _SCAN.finditer(processor.memory.string(template)):
        is_skipped, width, length, conversion = directive.groups()
        if directive[0].isspace() or (conversion and conversion[:1] not in b"c[n"):
            text = text.lstrip(SPACES)
        if conversion == b"n":
            processor.memory.store(next(places, 0), len(whole) - len(text), IntType(integer_bits(processor, length)))
        if directive[0].isspace() or conversion == b"n":
            continue
        if not text:
            return count or -1
        if conversion in (None, b"%"):
            data, used = b"", int(text[:1] == directive[0][-1:])
        else:
            most = int(width or (1 if conversion == b"c" else len(text)))
            data, used = _scan_one(processor, text[:most], length, conversion)
        if not used:
            break
        text = text[used:]
        if data and not is_skipped:
            processor.memory.write(next(places, 0), data)
            count += 1
    return count


def _qsort(processor: Processor, start: Datum, count: Datum, size: Datum, compare: Datum) -> None:
    """It is stable, as glibc's merge sort is."""
    places = range(known(start, "sorts"), start + known(count, "sorts") * known(size, "sorts"), size)
    order = sorted(places, key=cmp_to_key(lambda one, other: number_from(call(processor, compare, one, other), 32)))
    for place, element in zip(places, [processor.memory.read(source, size) for source in order], strict=True):
        processor.memory.write(place, *element)


def _bsearch(processor: Processor, key: Datum, start: Datum, count: Datum, size: Datum, compare: Datum) -> Datum:
    low, high = 0, known(count, "searches")
    while low < high:
        middle = (low + high) // 2
        order = number_from(call(processor, compare, key, start + middle * size), 32)
        if not order:
            return start + middle * size
        low, high = (low, middle) if order < 0 else (middle + 1, high)
    return 0


class _Generator:
    """The additive generator behind `rand`."""

    def __init__(self) -> None:
        self.seed(1)

    def seed(self, seed: int) -> None:
        first = [seed or 1]
        while len(first) < 31:
            first.append(16807 * first[-1] % ones(31))
        self._recent = deque(first + first[:3], maxlen=31)
        for _ in range(310):
            self.next()

    def next(self) -> int:
        self._recent.append(self._recent[0] + self._recent[-3] & ones(32))
        return self._recent[-1] >> 1


def _mmap(
    processor: Processor, hint: Datum, size: Datum, access: Datum, flags: Datum, file: Datum, offset: Datum
) -> int:
    if known(flags, "maps memory with") & (_ANONYMOUS | _FIXED) != _ANONYMOUS:
        raise Declined
    pages = processor.memory.allocate(Storage.RUNTIME, align_up(known(size, "sizes an allocation by"), PAGE), PAGE)
    pages.put(0, bytes(pages.size))
    processor.charge(size)
    return pages.base


def _munmap(processor: Processor, address: Datum, size: Datum) -> int:
    pages = processor.memory.find(known(address, "frees"))
    if pages is None or pages.storage is not Storage.RUNTIME:
        raise Declined
    if (address, align_up(known(size, "sizes a delete by"), PAGE)) != (pages.base, pages.size):
        raise NotModelled("unmapping a part of a mapping")
    pages.free()
    return 0


def _absolute(bits: int) -> Model:
    return lambda processor, value: abs(number_from(value, bits))


def error_message(code: int) -> bytes:
    return os.strerror(code).encode()


def _strerror(processor: Processor, code: Datum, *buffer: Datum) -> int:
    return lasting(processor, error_message(number_from(code, 32)) + b"\0")


_PREFIXES = ("", "__isoc23_")
MODELS: dict[str, Model] = {
    **{f"{prefix}strto{name}": _integer_reader(is_signed=True) for prefix in _PREFIXES for name in ("l", "ll")},
    **{f"{prefix}strtou{name}": _integer_reader(is_signed=False) for prefix in _PREFIXES for name in ("l", "ll")},
    **dict.fromkeys(("atoi", "atol", "atoll"), _integer_reader(is_signed=True)),
    **dict.fromkeys(("strtod", "atof"), _float_reader("d")),
    "strtof": _float_reader("f"),
    "strtold": _float_reader("e"),
    **{f"{prefix}sscanf": _sscanf for prefix in (*_PREFIXES, "__isoc99_")},
    "abs": _absolute(32),
    **dict.fromkeys(("labs", "llabs"), _absolute(64)),
    "mmap": _mmap,
    "munmap": _munmap,
    "getpagesize": lambda processor: PAGE,
    "qsort": _qsort,
    "bsearch": _bsearch,
    **dict.fromkeys(("rand", "random"), lambda processor: processor.state_of(_Generator).next()),
    **dict.fromkeys(
        ("srand", "srandom"), lambda processor, seed: processor.state_of(_Generator).seed(number_from(seed, 32))
    ),
    **dict.fromkeys(("strerror", "strerror_r"), _strerror),
}
