"""Guesses which lines, values and slots of two functions correspond.

Nothing here can hide a difference. Its guesses only choose a one-to-one renaming, and the renamed text decides.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from patiencediff import PatienceSequenceMatcher

from .results import Stretch

T = TypeVar("T", bound=Hashable)
Keys = tuple[Sequence[Hashable], Sequence[Hashable]]
Gap = tuple[range, range]
"""Positions on both sides that have no pair yet, between two that have."""

LARGEST_SEARCHED = 40_000  # pairs of lines in a gap, for the matcher whose cost is their product


def align(levels: Sequence[Keys]) -> list[tuple[int, int]]:
    """Pairs of positions, rising. Each level describes both sides more loosely, and fills the gaps of the last."""
    pairs: list[tuple[int, int]] = []
    gaps = [(range(len(levels[0][0])), range(len(levels[0][1])))]
    for first, second in levels:
        for is_thorough in (False, True):
            smaller: list[Gap] = []
            for gap in gaps:
                found = _match(first, second, gap, is_thorough)
                smaller += _gaps_around(found, gap) if found else [gap]
                pairs += found
            gaps = smaller
    return sorted(pairs)


def _gaps_around(pairs: list[tuple[int, int]], gap: Gap) -> Iterator[Gap]:
    last_first, last_second = gap[0].start - 1, gap[1].start - 1
    for first, second in [*pairs, (gap[0].stop, gap[1].stop)]:
        if first > last_first + 1 and second > last_second + 1:
            yield range(last_first + 1, first), range(last_second + 1, second)
        last_first, last_second = first, second


def _match(first: Sequence[Hashable], second: Sequence[Hashable], gap: Gap, is_thorough: bool) -> list[tuple[int, int]]:
    """Patience diff goes by lines that are unique, and so never pairs by chance. difflib then finds the rest."""
    left, right = first[gap[0].start : gap[0].stop], second[gap[1].start : gap[1].stop]
    if left == right:
        return list(zip(*gap, strict=True))
    if set(left).isdisjoint(right) or (is_thorough and len(left) * len(right) > LARGEST_SEARCHED):
        return []
    if is_thorough:
        blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    else:
        blocks = PatienceSequenceMatcher(None, left, right).get_matching_blocks()
    pairs: list[tuple[int, int]] = []
    for left_start, right_start, count in blocks:
        pairs += zip(gap[0][left_start : left_start + count], gap[1][right_start : right_start + count], strict=True)
    return pairs


def elect(votes: Counter[tuple[T, T]]) -> dict[T, T]:
    """A one-to-one mapping from the second side to the first, taking the pairs with the most votes first."""
    chosen: dict[T, T] = {}
    taken: set[T] = set()
    for (first, second), _ in votes.most_common():
        if first not in taken and second not in chosen:
            chosen[second] = first
            taken.add(first)
    return chosen


def diff_lines(first: Sequence[str], second: Sequence[str]) -> list[Stretch]:
    """Lines that differ stand side by side where they start alike."""
    if first == second:
        return [Stretch(True, 0, len(first), 0, len(second))] if first else []
    starts = [[_start(line) for line in lines] for lines in (first, second)]
    stretches: list[Stretch] = []

    def add(same: bool, first_count: int, second_count: int) -> None:
        last = stretches[-1] if stretches else Stretch(not same, 0, 0, 0, 0)
        if last.same == same and last.a_count == last.b_count:
            stretches[-1] = Stretch(
                same, last.a_start, last.a_count + first_count, last.b_start, last.b_count + second_count
            )
        else:
            stretches.append(
                Stretch(same, last.a_start + last.a_count, first_count, last.b_start + last.b_count, second_count)
            )

    next_first = next_second = 0
    for left, right in [*align([(first, second), (starts[0], starts[1])]), (len(first), len(second))]:
        if (left, right) != (next_first, next_second):
            add(False, left - next_first, right - next_second)
        if left < len(first):
            add(first[left] == second[right], 1, 1)
        next_first, next_second = left + 1, right + 1
    return stretches


def _start(line: str) -> str:
    return line.lstrip().partition(" ")[0]
