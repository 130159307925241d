"""A change to a text. All edits of a step refer to the text that the step began with, so any of them can be joined."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_BLANK_LINE = re.compile(r"^[ \t]*\n", re.MULTILINE)


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Edit(NamedTuple):
    """Of the edits that have one `site`, only one can be made. `key` is the same for it in a later text."""

    splices: list[Splice]
    site: tuple[int, int]
    key: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """What lies inside something that is cut out goes with it, and so do the lines that are left blank."""
    pieces, at = [], 0
    for start, end, new in sorted(splices, key=lambda splice: (splice.start, -splice.end, splice.text)):
        if start >= at:
            pieces += [text[at:start], new]
        at = max(at, end)
    return _BLANK_LINE.sub("", "".join([*pieces, text[at:]]))
