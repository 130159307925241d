"""The diff of two outputs as plain text."""

from .matching import diff_lines
from .results import Diff, Line, Stretch

TITLE = "Raw text"


def raw_stretches(a: str, b: str) -> list[Stretch]:
    """Without the lines, which whoever asks already has."""
    return diff_lines(_split(a), _split(b))


def raw_diff(a: str, b: str) -> Diff:
    first, second = [[Line(line, number) for number, line in enumerate(_split(text), 1)] for text in (a, b)]
    return Diff("", TITLE, first, second, raw_stretches(a, b))


def _split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")
