"""string.h"""

from splitter.ir.types import I8

from ..data import Datum, known
from ..processor import Processor
from .model import Model


def _length(size: Datum) -> int:
    return known(size, "takes for a length")


def _order(left: bytes, right: bytes) -> int:
    return (left > right) - (left < right)


def _memcpy(processor: Processor, target: Datum, source: Datum, size: Datum) -> Datum:
    processor.memory.copy(target, source, _length(size))
    processor.charge(size)
    return target


def _memset(processor: Processor, target: Datum, byte: Datum, size: Datum) -> Datum:
    if _length(size):
        allocation, offset = processor.memory.reach(target, size, "writes")
        allocation.put(offset, bytes([known(byte, "fills memory with") & 0xFF]) * size)
        processor.charge(size)
    return target


def _memcmp(processor: Processor, left: Datum, right: Datum, size: Datum) -> int:
    processor.charge(_length(size))
    return _order(processor.memory.defined_bytes(left, size), processor.memory.defined_bytes(right, size))


def _memchr(processor: Processor, start: Datum, byte: Datum, size: Datum) -> int:
    for address in range(known(start, "searches"), start + _length(size)):
        processor.steps_left -= 1
        if known(processor.memory.load(address, I8), "searches") == known(byte, "searches for") & 0xFF:
            return address
    return 0


def _strchr(processor: Processor, start: Datum, byte: Datum) -> int:
    return _memchr(processor, start, byte, _strlen(processor, start) + 1)


def _strlen(processor: Processor, text: Datum) -> int:
    length = len(processor.memory.string(text))
    processor.charge(length)
    return length


def _strcmp(processor: Processor, left: Datum, right: Datum, size: Datum = 1 << 30) -> int:
    return _order(processor.memory.string(left, _length(size)), processor.memory.string(right, size))


def _strcpy(processor: Processor, target: Datum, source: Datum) -> Datum:
    return _memcpy(processor, target, source, _strlen(processor, source) + 1)


def _stpcpy(processor: Processor, target: Datum, source: Datum) -> Datum:
    return _strcpy(processor, target, source) + _strlen(processor, target)


MODELS: dict[str, Model] = {
    "memcpy": _memcpy,
    "memmove": _memcpy,
    "memset": _memset,
    "memcmp": _memcmp,
    "bcmp": _memcmp,
    "memchr": _memchr,
    "strchr": _strchr,
    "strlen": _strlen,
    "strcmp": _strcmp,
    "strncmp": _strcmp,
    "strcpy": _strcpy,
    "stpcpy": _stpcpy,
}
