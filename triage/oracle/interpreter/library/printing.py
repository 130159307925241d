"""printf and its relatives. What counts is the text, since an optimiser turns one of them into another."""

import math
import re
from collections.abc import Iterator, Sequence

from .. import floats
from ..data import Datum, known, ones, signed
from ..halts import Kind, NotModelled, UndefinedBehaviour
from ..processor import Processor
from .model import Model

STDOUT, STDERR = "standard output", "standard error"
STREAMS = {"@stdout": STDOUT, "@__stdoutp": STDOUT, "@stderr": STDERR, "@__stderrp": STDERR}

_DIRECTIVE = re.compile(rb"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L|)(.?)", re.DOTALL)
_WIDEST_FIELD = 1 << 16


def _formatted(processor: Processor, template: Datum, arguments: Sequence[Datum]) -> bytes:
    remaining = iter(arguments)
    text = _DIRECTIVE.sub(lambda found: _convert(processor, found, remaining), processor.memory.string(template))
    processor.charge(len(text))
    return text


def _take(arguments: Iterator[Datum]) -> int:
    value = next(arguments, None)
    if value is None:
        raise UndefinedBehaviour(Kind.UNDEFINED, "gives printf too few arguments")
    return known(value, "prints")


def _convert(processor: Processor, directive: re.Match[bytes], arguments: Iterator[Datum]) -> bytes:
    flags, width_text, precision_text, length, conversion = directive.groups()
    if conversion == b"%":
        return b"%"
    width = signed(_take(arguments) & ones(32), 32) if width_text == b"*" else int(width_text or 0)
    if precision_text == b"*":
        precision = signed(_take(arguments) & ones(32), 32)
    else:
        precision = -1 if precision_text is None else int(precision_text or 0)
    if max(abs(width), precision) > _WIDEST_FIELD or length == b"L":
        raise NotModelled(f"the printf directive {directive[0].decode('latin-1')}")
    field = b"%" + flags + (b"%d" % width if width else b"")
    exact = field + (b".%d" % precision if precision >= 0 else b"")
    value = _take(arguments)
    if conversion in (b"d", b"i", b"u", b"x", b"X", b"o"):
        bits = {b"hh": 8, b"h": 16, b"": 32, b"ll": 64, b"j": 64}.get(length, processor.layout.pointer_bits())
        return (exact + conversion) % (signed(value & ones(bits), bits) if conversion in b"di" else value & ones(bits))
    if conversion in (b"f", b"F", b"e", b"E", b"g", b"G"):
        number = floats.decode(value, "double")
        return (exact + conversion) % (abs(number) if math.isnan(number) else number)
    if conversion == b"c":
        return (field + b"c") % (value & 0xFF)
    if conversion == b"s" and not length:
        return (field + b"s") % processor.memory.string(value, *([precision] if precision >= 0 else []))
    if conversion == b"p":
        return (field + b"s") % (b"0x(address)" if value else b"(nil)")
    raise NotModelled(f"the printf directive {directive[0].decode('latin-1')}")


def _write(processor: Processor, text: bytes, stream: Datum = None) -> int:
    if text:
        name = STDOUT if stream is None else processor.program.space.symbol_at(known(stream, "prints to"))
        processor.world.output(name or "a file", text)
    return len(text)


def _putchar(processor: Processor, byte: Datum, stream: Datum = None) -> Datum:
    _write(processor, bytes([known(byte, "prints") & 0xFF]), stream)
    return byte & 0xFF


def _fwrite(processor: Processor, start: Datum, size: Datum, count: Datum, stream: Datum) -> Datum:
    _write(processor, processor.memory.defined_bytes(start, known(size, "prints") * known(count, "prints")), stream)
    return count if size else 0


def _fprintf(processor: Processor, stream: Datum, template: Datum, *arguments: Datum) -> int:
    return _write(processor, _formatted(processor, template, arguments), stream)


def _snprintf(processor: Processor, target: Datum, room: Datum, template: Datum, *arguments: Datum) -> int:
    text = _formatted(processor, template, arguments)
    if known(room, "takes for a length"):
        processor.memory.write(target, text[: room - 1] + b"\0")
    return len(text)


MODELS: dict[str, Model] = {
    "printf": lambda processor, template, *rest: _fprintf(processor, None, template, *rest),
    "fprintf": lambda processor, stream, template, *rest: _write(
        processor, _formatted(processor, template, rest), stream
    ),
    "sprintf": lambda processor, target, template, *rest: _snprintf(processor, target, 1 << 30, template, *rest),
    "snprintf": _snprintf,
    "puts": lambda processor, text: _write(processor, processor.memory.string(text) + b"\n"),
    "fputs": lambda processor, text, stream: _write(processor, processor.memory.string(text), stream),
    "putchar": _putchar,
    "putc": _putchar,
    "fputc": _putchar,
    "fwrite": _fwrite,
    "fflush": lambda processor, stream: 0,
}
