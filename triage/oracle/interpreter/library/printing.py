"""printf and its relatives. What counts is the text, since an optimiser turns one of them into another."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .. import floats
from ..data import Datum, known, ones, signed
from ..halts import Fault, Kind, NotModelled
from .model import Model

if TYPE_CHECKING:
    from ..machine import Machine

STDOUT, STDERR = "standard output", "standard error"
STREAMS = {"@stdout": STDOUT, "@__stdoutp": STDOUT, "@stderr": STDERR, "@__stderrp": STDERR}

_DIRECTIVE = re.compile(rb"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L|)(.?)", re.DOTALL)
_WIDEST_FIELD = 1 << 16


def _formatted(machine: Machine, template: Datum, arguments: Sequence[Datum]) -> bytes:
    remaining = iter(arguments)
    text = _DIRECTIVE.sub(lambda found: _convert(machine, found, remaining), machine.memory.string(template))
    machine.charge(len(text))
    return text


def _take(arguments: Iterator[Datum]) -> int:
    value = next(arguments, None)
    if value is None:
        raise Fault(Kind.UNDEFINED, "gives printf too few arguments")
    return known(value, "prints")


def _convert(machine: Machine, directive: re.Match[bytes], arguments: Iterator[Datum]) -> bytes:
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
        bits = {b"hh": 8, b"h": 16, b"": 32, b"ll": 64, b"j": 64}.get(length, machine.layout.pointer_bits())
        return (exact + conversion) % (signed(value & ones(bits), bits) if conversion in b"di" else value & ones(bits))
    if conversion in (b"f", b"F", b"e", b"E", b"g", b"G"):
        number = floats.decode(value, "double")
        return (exact + conversion) % (abs(number) if math.isnan(number) else number)
    if conversion == b"c":
        return (field + b"c") % (value & 0xFF)
    if conversion == b"s" and not length:
        return (field + b"s") % machine.memory.string(value, *([precision] if precision >= 0 else []))
    if conversion == b"p":
        return (field + b"s") % (b"0x(address)" if value else b"(nil)")
    raise NotModelled(f"the printf directive {directive[0].decode('latin-1')}")


def _write(machine: Machine, text: bytes, stream: Datum = None) -> int:
    if text:
        name = STDOUT if stream is None else machine.program.space.symbol_at(known(stream, "prints to"))
        machine.world.output(name or "a file", text)
    return len(text)


def _putchar(machine: Machine, byte: Datum, stream: Datum = None) -> Datum:
    _write(machine, bytes([known(byte, "prints") & 0xFF]), stream)
    return byte & 0xFF


def _fwrite(machine: Machine, start: Datum, size: Datum, count: Datum, stream: Datum) -> Datum:
    _write(machine, machine.memory.defined_bytes(start, known(size, "prints") * known(count, "prints")), stream)
    return count


def _snprintf(machine: Machine, target: Datum, room: Datum, template: Datum, *arguments: Datum) -> int:
    text = _formatted(machine, template, arguments)
    if known(room, "takes for a length"):
        machine.memory.write(target, text[: room - 1] + b"\0")
    return len(text)


MODELS: dict[str, Model] = {
    "printf": lambda machine, template, *rest: _write(machine, _formatted(machine, template, rest)),
    "fprintf": lambda machine, stream, template, *rest: _write(machine, _formatted(machine, template, rest), stream),
    "sprintf": lambda machine, target, template, *rest: _snprintf(machine, target, 1 << 30, template, *rest),
    "snprintf": _snprintf,
    "puts": lambda machine, text: _write(machine, machine.memory.string(text) + b"\n"),
    "fputs": lambda machine, text, stream: _write(machine, machine.memory.string(text), stream),
    "putchar": _putchar,
    "putc": _putchar,
    "fputc": _putchar,
    "fwrite": _fwrite,
    "fflush": lambda machine, stream: 0,
}
