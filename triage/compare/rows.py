"""Lays a diff out in rows, for a page or a terminal: lines side by side, long stretches of equal ones folded."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from splitter.ir.strings import STRING

from .results import Stretch

CONTEXT = 3
LONGEST_MARKED = 400  # words in a line; marking costs their square
_WORD = re.compile(rf"[%@!#]?{STRING}|[-%@!#\w.$]+|\s+|.")


class DiffRow(NamedTuple):
    """`a` and `b` are positions in each side's lines, or None. `number` counts all rows of the diff from 1."""

    number: int
    same: bool
    a: int | None
    b: int | None
    starts_change: bool


class Fold(NamedTuple):
    numbers: range


def row_count(stretches: Sequence[Stretch]) -> int:
    return sum(max(stretch.a_count, stretch.b_count) for stretch in stretches)


def rows(
    stretches: Sequence[Stretch], start: int = 1, context: int = CONTEXT, unfolded: range = range(0)
) -> Iterator[DiffRow | Fold]:
    """From row `start` on. Equal lines are folded, except in `unfolded` and within `context` of a change."""
    first = 1
    for position, stretch in enumerate(stretches):
        numbers = range(first, first + max(stretch.a_count, stretch.b_count))
        first = numbers.stop
        if numbers.stop <= start:
            continue
        follows_change = position > 0 and not stretches[position - 1].same
        hidden = range(0)
        if stretch.same:
            hidden = range(
                numbers.start + context * (position > 0), numbers.stop - context * (position < len(stretches) - 1)
            )
        folds = [
            range(hidden.start, min(hidden.stop, unfolded.start)),
            range(max(hidden.start, unfolded.stop), hidden.stop),
        ]
        number = max(numbers.start, start)
        while number < numbers.stop:
            fold = next((each for each in folds if number in each and each.stop - number > 1), None)
            if fold:
                yield Fold(range(number, fold.stop))
                number = fold.stop
                continue
            offset = number - numbers.start
            a = stretch.a_start + offset if offset < stretch.a_count else None
            b = stretch.b_start + offset if offset < stretch.b_count else None
            yield DiffRow(number, stretch.same, a, b, not (stretch.same or offset or follows_change))
            number += 1


def marked(first: str, second: str) -> tuple[list[range], list[range]]:
    """The characters of each line that the other lacks, by whole words. None, if the lines have little in common."""
    left, right = _WORD.findall(first), _WORD.findall(second)
    if max(len(left), len(right)) > LONGEST_MARKED:
        return [], []
    matcher = SequenceMatcher(str.isspace, left, right, autojunk=False)
    if matcher.ratio() < 0.5:
        return [], []
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    return [_span(left, *change[1:3]) for change in changes], [_span(right, *change[3:5]) for change in changes]


def _span(words: list[str], start: int, stop: int) -> range:
    return range(sum(map(len, words[:start])), sum(map(len, words[:stop])))


def unified(shown: Sequence[DiffRow | Fold]) -> Iterator[tuple[DiffRow | Fold, str]]:
    """Each with the side to show: `a`, `b`, or neither for both. What a change removes comes before what it adds."""
    added: list[DiffRow] = []
    for row in shown:
        if isinstance(row, Fold) or row.same:
            yield from [(each, "b") for each in added]
            yield row, ""
            added = []
            continue
        if row.a is not None:
            yield row, "a"
        if row.b is not None:
            added.append(row)
    yield from [(each, "b") for each in added]
