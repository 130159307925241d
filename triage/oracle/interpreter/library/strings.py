"""string.h"""

from itertools import zip_longest

from splitter.ir.types import I8

from ..data import Datum, known
from ..halts import UndefinedBehaviour, UndefinedKind
from ..processor import Processor
from .heap import malloc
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
        raise UndefinedBehaviour(UndefinedKind.UNDEFINED, "hands undefined bytes to a library function")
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


def _strncpy(processor: Processor, target: Datum, source: Datum, size: Datum) -> Datum:
    text = processor.memory.string(source, _length(size))
    _memset(processor, target, 0, size)
    processor.memory.write(target, text)
    return target


def _strcat(processor: Processor, target: Datum, source: Datum, size: Datum = 1 << 30) -> Datum:
    end = _strlen(processor, target) + target
    processor.memory.write(end, processor.memory.string(source, _length(size)) + b"\0")
    return target


def _strdup(processor: Processor, source: Datum, size: Datum = 1 << 30) -> int:
    text = processor.memory.string(source, _length(size)) + b"\0"
    copy = malloc(processor, len(text))
    processor.memory.write(copy, text)
    return copy


def _strrchr(processor: Processor, start: Datum, byte: Datum) -> Datum:
    place = (processor.memory.string(start) + b"\0").rfind(known(byte, "searches for") & 0xFF)
    return start + place if place >= 0 else 0


def _strstr(processor: Processor, start: Datum, wanted: Datum) -> Datum:
    place = processor.memory.string(start).find(processor.memory.string(wanted))
    return start + place if place >= 0 else 0


def _span(processor: Processor, start: Datum, listed: Datum, is_listed: bool) -> int:
    text, members = processor.memory.string(start), processor.memory.string(listed)
    return next((place for place, byte in enumerate(text) if (byte in members) != is_listed), len(text))


def _strpbrk(processor: Processor, start: Datum, listed: Datum) -> Datum:
    address = _span(processor, start, listed, False) + start
    return address if processor.memory.load(address, I8) else 0


class _Tokens:
    """Where strtok goes on."""

    def __init__(self) -> None:
        self.rest = 0


def _strtok(processor: Processor, start: Datum, separators: Datum, place: Datum = None) -> Datum:
    memory, tokens = processor.memory, processor.state_of(_Tokens)
    start = start or (tokens.rest if place is None else memory.load(place))
    start += _span(processor, start, separators, True)
    rest = end = start + _span(processor, start, separators, False)
    if memory.load(end, I8):
        memory.store(end, 0, I8)
        rest += 1
    if place is None:
        tokens.rest = rest
    else:
        memory.store(place, rest)
    return start if end > start else 0


def _strcasecmp(processor: Processor, left: Datum, right: Datum, size: Datum = 1 << 30) -> Datum:
    one, other = (processor.memory.string(text, _length(size)).lower() for text in (left, right))
    return _order(processor, one, other)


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
    "strncpy": _strncpy,
    **dict.fromkeys(("strcat", "strncat"), _strcat),
    **dict.fromkeys(("strdup", "strndup"), _strdup),
    **dict.fromkeys(("strtok", "strtok_r"), _strtok),
    **dict.fromkeys(("strcasecmp", "strncasecmp"), _strcasecmp),
    "strnlen": lambda processor, text, size: len(processor.memory.string(text, _length(size))),
    "strrchr": _strrchr,
    "strstr": _strstr,
    "strspn": lambda processor, start, listed: _span(processor, start, listed, True),
    "strcspn": lambda processor, start, listed: _span(processor, start, listed, False),
    "strpbrk": _strpbrk,
}
