"""Metadata nodes, read and changed as text."""

import re

from .errors import IRError
from .module import Module
from .reading.cursor import without_comments
from .strings import STRING

#: What translation marks an alloca with where it imitates `!coro.outside.frame`.
KEPT_ON_STACK = "!kept.on.stack"

_PUNCTUATION = re.compile(STRING + r"|[(){},]|\w++:")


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
    depth, start = 0, 0
    for found in _PUNCTUATION.finditer(text):
        token = found[0]
        if start and depth == 1 and token in ",)":
            return start, found.start()
        if token in "({":
            depth += 1
        elif token in ")}":
            depth -= 1
        elif depth == 1 and token == f"{name}:":
            start = found.end()
    return None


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
