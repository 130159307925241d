"""Reads attributes and calling conventions. They stay text, so that those of a newer LLVM pass through."""

from collections.abc import Container, Iterable
from functools import lru_cache

from ..types import Type
from .constants import CONSTANT_KEYWORDS
from .cursor import Cursor
from .types import read_type, starts_type

_CONVENTIONS_WITHOUT_CC = ("amdgpu_", "spir_", "ptx_", "intel_ocl_bi", "aarch64_", "riscv_")
_MOST_KEPT, _LONGEST_KEPT = 1024, 200

# By their text, which names no type. A module's thousands of parameters and arguments have some dozens of them.
_parameters: dict[str, tuple[Type, tuple[str, ...]]] = {}


def read_parameter(cursor: Cursor) -> tuple[Type, tuple[str, ...]]:
    """The type and the attributes that stand before a parameter's name or an argument's value."""
    text, end = cursor.up_to_name()
    if parameter := _parameters.get(text):
        cursor.skip_to(end)
        return parameter
    parameter = read_type(cursor), read_attributes(cursor)
    if cursor.position == end and len(text) <= _LONGEST_KEPT:
        if len(_parameters) >= _MOST_KEPT:
            _parameters.clear()
        _parameters[text] = parameter
    return parameter


def read_attributes(cursor: Cursor, stop_words: Container[str] = CONSTANT_KEYWORDS) -> tuple[str, ...]:
    """Reads up to the first token that is one of `stop_words`, starts a type, or cannot start an attribute."""
    attributes = []
    while _starts_attribute(cursor.token) and cursor.token not in stop_words:
        start = cursor.position
        word = cursor.take()
        if cursor.token == "(":
            cursor.skip_brackets()
        elif cursor.token == "=":
            cursor.take()
            cursor.take()
        elif word == "align":
            cursor.number()
        else:
            attributes.append(word)
            continue
        attributes.append(cursor.since(start))
    return tuple(attributes)


@lru_cache(maxsize=512)
def _starts_attribute(token: str) -> bool:
    first = token[:1]
    if first == "#":
        return token[1:].isdigit()
    if first == '"':
        return token[-1] == '"' and len(token) > 1
    return token.isidentifier() and token[1:3] != "0x" and not starts_type(token)


def read_convention(cursor: Cursor) -> str:
    """The C convention, written or not, is the empty string."""
    token = cursor.token
    if token == "cc":
        cursor.take()
        return f"cc{cursor.number()}"
    if token.endswith("cc") or token.startswith(_CONVENTIONS_WITHOUT_CC) or (token[:2] == "cc" and token[2:].isdigit()):
        start = cursor.position
        if token[0] in '%"' or cursor.take() == "ccc":
            return ""
        if cursor.token == "(":
            cursor.skip_brackets()
        return cursor.since(start)
    return ""


def attribute_argument(attributes: Iterable[str], name: str) -> str | None:
    """What follows `name` in `name(argument)`, `name argument` or `name=argument`; None if it is absent."""
    for attribute in attributes:
        if attribute.startswith(name):
            rest = attribute[len(name) :]
            if rest[:1] in ("", " ", "=", "(", "\t"):
                rest = rest.strip()
                return rest[1:-1].strip() if rest[:1] == "(" else rest.lstrip("= ")
    return None
