"""Where the definitions of functions lie in `Source.code`."""

from collections.abc import Iterator
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.ir.reading.pieces import find_definitions
from splitter.versions.source import regex
from splitter.versions.syntax import NAME, word


class Definition(NamedTuple):
    """The positions are those of its keyword, of the bracket before its parameters, and of its braces."""

    name: str
    start: int
    parameters: int
    body: int
    end: int


def definitions(code: str, *holding: str) -> Iterator[Definition]:
    """Those in which each of the patterns is found. The others cost next to nothing."""
    starts = [found.start() for found in regex(word("define")).finditer(code)]

    def holds_all(start: int, end: int) -> bool:
        return all(regex(pattern).search(code, start, end) for pattern in holding)

    for start, limit in zip(starts, [*starts[1:], len(code)], strict=False):
        definition = _definition(code, start, limit) if holds_all(start, limit) else None
        if definition and holds_all(start, definition.end):
            yield definition


def _definition(code: str, start: int, limit: int) -> Definition | None:
    """Nothing for a definition that is cut short: what is wrong with it is for a parser to say."""
    text = "\n" + code[start:limit]
    name = regex(rf"(@{NAME})\s*\(").search(text)
    try:
        found = next(find_definitions(text), None)
    except IRError:
        return None
    if not name or not found or name.end() > found.body_start:
        return None
    offset = start - 1
    return Definition(name[1], start, offset + name.end() - 1, offset + found.body_start, offset + found.end - 1)
