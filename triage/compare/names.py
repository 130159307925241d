"""The symbols in lines of IR, as people read them."""

import re

from splitter.ir.names import bare
from triage.outputs.symbols import demangle

SYMBOL = re.compile(r'@(?:"(?:\\01)?(?:\?|_+Z)[^"]*"|_+Z[\w.$]+)')


def demangle_each(names: list[str]) -> list[str]:
    return [demangle(name) for name in names]


def demangle_all(lines: list[str]) -> dict[str, str]:
    """Each mangled symbol in the lines, as they spell it."""
    return {ref: demangle(bare(ref)) for ref in dict.fromkeys(SYMBOL.findall("\n".join(lines)))}
