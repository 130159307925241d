"""Finds and changes the names in IR text without parsing it. Strings are left alone."""

import re
from collections.abc import Iterable, Mapping

from splitter.ir.module import Module
from splitter.ir.names import NAME, canonical

_GLOBAL = re.compile(f"@{NAME}", re.ASCII)
_SYMBOL = re.compile(rf'([@%$!#]{NAME})|"[^"]*+"|;[^\n]*+', re.ASCII)


def globals_in(text: str) -> set[str]:
    """Quick, and may take what stands in a string or a comment for one."""
    return {canonical(ref) for ref in set(_GLOBAL.findall(text))}


def _symbols_in(text: str) -> list[str]:
    """Globals, types, comdats, metadata and attribute groups, each once and in order. Locals look like types."""
    return [canonical(symbol) for symbol in dict.fromkeys(_SYMBOL.findall(text)) if symbol]


def substituted(text: str, replacements: Mapping[str, str]) -> str:
    def replacement(found: re.Match[str]) -> str:
        return replacements.get(canonical(found[1]), found[0]) if found[1] else found[0]

    return _SYMBOL.sub(replacement, text)


def needed_by(module: Module, roots: Iterable[str]) -> set[str]:
    """The roots, and the pieces that they lead to."""
    waiting = [root for root in roots if root in module]
    needed = set(waiting)
    while waiting:
        name = waiting.pop()
        text = module.piece(name)
        symbols = _symbols_in(text)
        if name[0] == "@" and " comdat" in text:  # a bare `comdat` is the one of the same name
            symbols.append(f"${name[1:]}")
        found = [symbol for symbol in symbols if symbol in module and symbol not in needed]
        needed.update(found)
        waiting += found
    return needed
