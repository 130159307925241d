"""Finds and changes the names in IR text without parsing it. Strings and comments are left alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from .names import NAME, canonical
from .strings import STRING_OR_COMMENT

if TYPE_CHECKING:
    from .module import Module


def _pattern(sigils: str) -> re.Pattern[str]:
    """For such a name, a string or a comment. `re` searches far faster if each choice starts with one character."""
    return re.compile("|".join([*(re.escape(sigil) + NAME for sigil in sigils), STRING_OR_COMMENT]), re.ASCII)


_GLOBAL, _SYMBOL = _pattern("@"), _pattern("@%$!#")


def globals_in(text: str) -> set[str]:
    return {canonical(ref) for ref in set(_GLOBAL.findall(text)) if ref[0] == "@"}


def symbols_in(text: str) -> set[str]:
    """Globals, types, comdats, metadata and attribute groups. Locals look like types."""
    return {canonical(symbol) for symbol in set(_SYMBOL.findall(text)) if symbol[0] not in '";'}


def substituted(text: str, replacements: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        return found[0] if found[0][0] in '";' else replacements.get(canonical(found[0]), found[0])

    return _SYMBOL.sub(replacement, text)


def needed_by(module: Module, roots: Iterable[str]) -> set[str]:
    """The roots that are pieces of the module, and the pieces that they lead to."""
    waiting = [root for root in roots if root in module]
    needed = set(waiting)
    while waiting:
        name = waiting.pop()
        text = module.piece(name)
        symbols = symbols_in(text)
        if name[0] == "@" and " comdat" in text:  # a bare `comdat` is the one of the same name
            symbols.add(f"${name[1:]}")
        found = [symbol for symbol in symbols - needed if symbol in module]
        needed.update(found)
        waiting += found
    return needed
