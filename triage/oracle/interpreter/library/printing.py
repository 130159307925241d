"""printf and its relatives. What counts is the text, since an optimiser turns one of them into another."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from splitter.ir.types import I32, KEYWORD_TYPES, PTR, IntType, Type

from .. import variadic
from ..data import Datum, known, ones, signed
from ..halts import NotModelled, UndefinedBehaviour, UndefinedKind
from ..processor import Processor
from . import decimals
from .model import Model, succeed
from .objects import Static

STDOUT, STDERR = "standard output", "standard error"
STREAMS = {"@stdout": STDOUT, "@__stdoutp": STDOUT, "@stderr": STDERR, "@__stderrp": STDERR}

_DIRECTIVE = re.compile(rb"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|j|z|t|L|)(.?)", re.DOTALL)
#: The two modules have their objects at different addresses, so all are printed alike.
ANY_ADDRESS = "0x(address)"
WIDEST_FIELD = 1 << 16
_ROOMY = 1 << 30
_FILE_SIZE = 216

#: Gives the next argument, which is taken to have this type.
Arguments: TypeAlias = Callable[[Type], Datum]


def given(arguments: Sequence[Datum]) -> Arguments:
    remaining = iter(arguments)

    def take(type_: Type) -> Datum:
        value = next(remaining, None)
        if value is None:
            raise UndefinedBehaviour(UndefinedKind.UNDEFINED, "gives printf too few arguments")
        return value

    return take


def _listed(processor: Processor, parameter: Datum) -> Arguments:
    return partial(variadic.take, processor, variadic.received(processor, parameter))


def formatted(processor: Processor, template: Datum, arguments: Arguments) -> bytes:
    text = _DIRECTIVE.sub(lambda found: _convert(processor, found, arguments), processor.memory.string(template))
    processor.charge(len(text))
    return text


def pointer_text(processor: Processor, address: int) -> bytes:
    return ANY_ADDRESS.encode() if address in processor.program.space.everything else b"%#x" % address


def _convert(processor: Processor, directive: re.Match[bytes], arguments: Arguments) -> bytes:
    flags, width_text, precision_text, length, conversion = directive.groups()

    def take(type_: Type) -> int:
        return known(arguments(type_), "prints")

    if conversion == b"%":
        return b"%"
    width = signed(take(I32) & ones(32), 32) if width_text == b"*" else int(width_text or 0)
    if precision_text == b"*":
        precision = signed(take(I32) & ones(32), 32)
    else:
        precision = -1 if precision_text is None else int(precision_text or 0)
    prefix, takes_zeros = b"", False
    positive = b"+" if b"+" in flags else b" " if b" " in flags else b""
    if max(abs(width), precision) > WIDEST_FIELD:
        raise NotModelled("a field this wide")
    if conversion in (b"d", b"i", b"u", b"x", b"X", b"o"):
        bits = integer_bits(processor, length)
        value = take(IntType(max(bits, 32))) & ones(bits)
        if conversion in b"di":
            value = signed(value, bits)
            prefix = b"-" if value < 0 else positive
        body = ((b"%" + conversion) % abs(value) if value or precision else b"").zfill(precision)
        if b"#" in flags and conversion == b"o" and not body.startswith(b"0"):
            body = b"0" + body
        elif b"#" in flags and conversion in b"xX" and value:
            prefix = b"0" + conversion
        takes_zeros = precision < 0
    elif conversion and conversion in b"fFeEgGaA":
        type_name = decimals.float_type(processor, "e" if length == b"L" else "d")
        value = take(KEYWORD_TYPES[type_name])
        prefix = decimals.sign_of(value, type_name).encode() or positive
        body = decimals.written(value, type_name, conversion.decode(), precision, b"#" in flags).encode()
        if body[:2].lower() == b"0x":
            prefix, body = prefix + body[:2], body[2:]
        takes_zeros = body[:1].isdigit()
    elif conversion == b"c" and not length:
        body = bytes([take(I32) & 0xFF])
    elif conversion == b"s" and not length:
        body = processor.memory.string(take(PTR), *([precision] if precision >= 0 else []))
    elif conversion == b"p":
        body = pointer_text(processor, value) if (value := take(PTR)) else b"(nil)"
    else:
        raise NotModelled(f"the printf directive {directive[0].decode('latin-1')}")
    if b"-" in flags or width < 0:
        return (prefix + body).ljust(abs(width))
    return prefix + body.zfill(width - len(prefix)) if takes_zeros and b"0" in flags else (prefix + body).rjust(width)


def integer_bits(processor: Processor, length: bytes) -> int:
    """Of the type that a length modifier names."""
    if length == b"l" and "windows" in (processor.program.original.triple or ""):
        return 32
    return {b"hh": 8, b"h": 16, b"": 32, b"ll": 64, b"j": 64}.get(length, processor.layout.pointer_bits())


def _write(processor: Processor, text: bytes, stream: Datum = None) -> int:
    if text:
        name = STDOUT if stream is None else processor.program.space.symbol_at(known(stream, "prints to"))
        processor.world.output(name or "a file", text)
    return len(text)


def _putchar(processor: Processor, byte: Datum, stream: Datum = None) -> Datum:
    _write(processor, bytes([known(byte, "prints") & 0xFF]), stream)
    return byte & 0xFF


def _overflow(processor: Processor, stream: Datum, byte: Datum) -> Datum:
    return 0 if byte == ones(32) else _putchar(processor, byte, stream)


def _fwrite(processor: Processor, start: Datum, size: Datum, count: Datum, stream: Datum) -> Datum:
    _write(processor, processor.memory.defined_bytes(start, known(size, "prints") * known(count, "prints")), stream)
    return count if size else 0


def _fprintf(processor: Processor, stream: Datum, template: Datum, arguments: Arguments) -> int:
    return _write(processor, formatted(processor, template, arguments), stream)


def _snprintf(processor: Processor, target: Datum, room: Datum, template: Datum, arguments: Arguments) -> int:
    text = formatted(processor, template, arguments)
    if known(room, "takes for a length"):
        processor.memory.write(target, text[: room - 1] + b"\0")
    return len(text)


MODELS: dict[str, Model] = {
    "printf": lambda processor, template, *rest: _fprintf(processor, None, template, given(rest)),
    "fprintf": lambda processor, stream, template, *rest: _fprintf(processor, stream, template, given(rest)),
    "sprintf": lambda processor, target, template, *rest: _snprintf(processor, target, _ROOMY, template, given(rest)),
    "snprintf": lambda processor, target, room, template, *rest: _snprintf(
        processor, target, room, template, given(rest)
    ),
    "vprintf": lambda processor, template, rest: _fprintf(processor, None, template, _listed(processor, rest)),
    "vfprintf": lambda processor, stream, template, rest: _fprintf(
        processor, stream, template, _listed(processor, rest)
    ),
    "vsprintf": lambda processor, target, template, rest: _snprintf(
        processor, target, _ROOMY, template, _listed(processor, rest)
    ),
    "vsnprintf": lambda processor, target, room, template, rest: _snprintf(
        processor, target, room, template, _listed(processor, rest)
    ),
    "setbuf": lambda processor, stream, buffer: None,
    "setvbuf": lambda processor, stream, buffer, mode, size: 0,
    "puts": lambda processor, text: _write(processor, processor.memory.string(text) + b"\n"),
    "fputs": lambda processor, text, stream: _write(processor, processor.memory.string(text), stream),
    "putchar": _putchar,
    "putc": _putchar,
    "fputc": _putchar,
    "fwrite": _fwrite,
    "fflush": lambda processor, stream: 0,
}
# Inline code, such as std::print's, looks into glibc's FILE. It finds one that has no buffer.
MODELS |= {f"{name}_unlocked": MODELS[name] for name in ("putchar", "putc", "fputc", "fputs", "fwrite", "fflush")}
MODELS |= dict.fromkeys(("flockfile", "funlockfile", "__flbf"), succeed)
MODELS |= dict.fromkeys(("__fwritable", "__fbufsize"), lambda processor, stream: 1)
MODELS["__overflow"] = _overflow
STATICS = dict.fromkeys((STDOUT, STDERR), Static([bytes(_FILE_SIZE)]))
