"""ctype.h in the C locale, with the values and tables of glibc."""

import string

from ..data import Datum, known, ones, signed
from ..processor import Processor
from .model import Model
from .objects import Static, address_of

_GRAPHIC = string.ascii_letters + string.digits + string.punctuation
#: Each with its bit.
_CLASSES = {
    "blank": (0x1, " \t"),
    "cntrl": (0x2, "".join(map(chr, (*range(32), 127)))),
    "punct": (0x4, string.punctuation),
    "alnum": (0x8, string.ascii_letters + string.digits),
    "upper": (0x100, string.ascii_uppercase),
    "lower": (0x200, string.ascii_lowercase),
    "alpha": (0x400, string.ascii_letters),
    "digit": (0x800, string.digits),
    "xdigit": (0x1000, string.hexdigits),
    "space": (0x2000, string.whitespace),
    "print": (0x4000, _GRAPHIC + " "),
    "graph": (0x8000, _GRAPHIC),
}
SPACES = string.whitespace.encode()
#: The tables also serve negative characters.
_CODES = range(-128, 256)
CLASS_TABLE, TABLE_START = "__ctype_b.table", 2 * 128


def _code(character: Datum) -> int:
    return signed(known(character, "classifies") & ones(32), 32)


def _classes(code: int) -> int:
    return sum(bit for bit, members in _CLASSES.values() if 0 <= code < 128 and chr(code) in members)


def _lower(code: int) -> int:
    return code + 32 if ord("A") <= code <= ord("Z") else code


def _upper(code: int) -> int:
    return code - 32 if ord("a") <= code <= ord("z") else code


def _test(bit: int) -> Model:
    def test(processor: Processor, character: Datum) -> Datum:
        is_member = _classes(_code(character)) & bit
        return is_member and processor.freedoms.choose("a result of isdigit or the like that is not zero", bit, 1)

    return test


def _locator(name: str) -> Model:
    return lambda processor: address_of(processor, f"{name}.pointer")


_TABLES = {"__ctype_b": (2, _classes), "__ctype_tolower": (4, _lower), "__ctype_toupper": (4, _upper)}

MODELS: dict[str, Model] = {
    **{f"is{name}": _test(bit) for name, (bit, _) in _CLASSES.items()},
    "tolower": lambda processor, character: _lower(_code(character)),
    "toupper": lambda processor, character: _upper(_code(character)),
    **{f"{name}_loc": _locator(name) for name in _TABLES},
}
STATICS = {f"{name}.pointer": Static([(f"{name}.table", 128 * size)]) for name, (size, _) in _TABLES.items()} | {
    f"{name}.table": Static([(entry(code) & ones(8 * size)).to_bytes(size, "little") for code in _CODES])
    for name, (size, entry) in _TABLES.items()
}
