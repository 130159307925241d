"""string.h"""

from itertools import zip_longest

from splitter.ir.types import I8

from ..data import Datum, known
from ..halts import Kind, UndefinedBehaviour
from ..processor import Processor
from .model import Model


def _length(size: Datum) -> int:
    return known(size, "takes for a length")


def _order(processor: Processor, left: bytes, right: bytes) -> Datum:
    """C fixes only the sign. LLVM's folds give 1, or the difference of the first two bytes that differ."""
    if left == right:
        return 0
    difference = next(one - other for one, other in zip_longest(left, right, fillvalue=0) if one != other)
    sign = 1 if difference > 0 else -1
    return processor.freedoms.choose("the size of a result of strcmp or memcmp", sign, difference, sign << 16)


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


def _memcmp(processor: Processor, left: Datum, right: Datum, size: Datum) -> Datum:
    """An optimiser turns strcmp into memcmp, and so counts on it to ignore all after the first difference."""
    processor.charge(_length(size))
    memory = processor.memory
    (one, one_mask), (other, other_mask) = memory.read(left, size), memory.read(right, size)
    defined = min(size - len(mask.lstrip(b"\0")) for mask in (one_mask, other_mask))
    if defined < size and one[:defined] == other[:defined]:
        raise UndefinedBehaviour(Kind.UNDEFINED, "hands undefined bytes to a library function")
    return _order(processor, bytes(one[:defined]), bytes(other[:defined]))


def _bcmp(processor: Processor, left: Datum, right: Datum, size: Datum) -> Datum:
    order = _memcmp(processor, left, right, size)
    return order and processor.freedoms.choose("a result of bcmp that is not zero", order, -order, 2 * order)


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


def _strcmp(processor: Processor, left: Datum, right: Datum, size: Datum = 1 << 30) -> Datum:
    return _order(processor, processor.memory.string(left, _length(size)), processor.memory.string(right, size))


def _strcpy(processor: Processor, target: Datum, source: Datum) -> Datum:
    return _memcpy(processor, target, source, _strlen(processor, source) + 1)


def _stpcpy(processor: Processor, target: Datum, source: Datum) -> Datum:
    return _strcpy(processor, target, source) + _strlen(processor, target)


MODELS: dict[str, Model] = {
    "memcpy": _memcpy,
    "memmove": _memcpy,
    "memset": _memset,
    "memcmp": _memcmp,
    "bcmp": _bcmp,
    "memchr": _memchr,
    "strchr": _strchr,
    "strlen": _strlen,
    "strcmp": _strcmp,
    "strncmp": _strcmp,
    "strcpy": _strcpy,
    "stpcpy": _stpcpy,
}
