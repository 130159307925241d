"""Metadata nodes, read and changed as text."""

import re
from functools import cache

from .errors import IRError
from .module import Module
from .reading.cursor import without_comments
from .strings import STRING

#: What translation marks an alloca with where it imitates `!coro.outside.frame`.
KEPT_ON_STACK = "!kept.on.stack"


def node_text(module: Module, ref: str) -> str:
    """What follows the `=`. A node that is written in place is its own text."""
    if not ref[1:].isdigit() and ref not in module:
        return ref
    return without_comments(module.piece(ref)).partition("=")[2].strip()


def add_node(module: Module, text: str, ref: str = "") -> str:
    ref = ref or module.fresh_numbered("!")
    module.add(ref, f"{ref} = {text}")
    return ref


def _span(text: str, name: str) -> tuple[int, int] | None:
    """Where the value of one of the node's own fields is. Nodes written in place within it are passed over."""
    label = _outermost(text, rf"\b{name}:", 0, depth=0)
    end = label and _outermost(text, "[,)]", label.end(), depth=1)
    return (label.end(), end.start()) if label and end else None


def _outermost(text: str, pattern: str, start: int, depth: int) -> re.Match[str] | None:
    """The first match that only the node's own brackets enclose. `depth` of them are open at the start."""
    for found in _beside_brackets(pattern).finditer(text, start):
        if found[1] and depth == 1:
            return found
        depth += (found[0] in "({") - (found[0] in ")}")
    return None


@cache
def _beside_brackets(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"({pattern})|{STRING}|[(){{}}]")


def field(text: str, name: str) -> str:
    """Empty if the node does not have it."""
    span = _span(text, name) if name in text else None
    return text[span[0] : span[1]].strip() if span else ""


def with_field(text: str, name: str, value: str) -> str:
    if span := _span(text, name):
        return f"{text[: span[0]]} {value}{text[span[1] :]}"
    if not text.endswith(")"):
        raise IRError(f"expected a debug info node that can have a {name}, found '{text[:40]}'")
    return f"{text[: text.rindex(')')]}, {name}: {value})"


def members(module: Module, ref: str) -> list[str]:
    """Of a tuple of nodes, or of a named list such as `!llvm.ident`."""
    return re.findall(r"!\d+", node_text(module, ref))


def has_module_flag(module: Module, name: str) -> bool:
    return any(f'!"{name}"' in node_text(module, flag) for flag in members(module, "!llvm.module.flags"))
