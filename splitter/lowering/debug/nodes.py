"""Metadata nodes, read and changed as text."""

import re

from ...ir.module import Module
from ...ir.reading.cursor import without_comments

_STRING = r'"[^"]*+"'


def node_text(module: Module, ref: str) -> str:
    """What follows the `=`. A node that is written in place is its own text."""
    if not ref[1:].isdigit():
        return ref
    return without_comments(module.piece(ref)).partition("=")[2].strip()


def add_node(module: Module, text: str, ref: str = "") -> str:
    ref = ref or module.fresh_numbered("!")
    module.add(ref, f"{ref} = {text}")
    return ref


def _find(text: str, name: str) -> re.Match[str] | None:
    for found in re.finditer(rf"{_STRING}|\b{name}:\s*({_STRING}|!\{{[^{{}}]*+\}}|[^,()]+)", text):
        if found[1]:
            return found
    return None


def field(text: str, name: str) -> str:
    """Empty if the node does not have it."""
    found = _find(text, name)
    return found[1].strip() if found else ""


def with_field(text: str, name: str, value: str) -> str:
    if found := _find(text, name):
        return text[: found.start(1)] + value + text[found.end(1) :]
    return f"{text[: text.rindex(')')]}, {name}: {value})"


def members(module: Module, ref: str) -> list[str]:
    """Of a tuple of nodes."""
    return re.findall(r"!\d+", node_text(module, ref))
