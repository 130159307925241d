"""A frame as a bar: where each slot and each stretch of padding is drawn."""

from typing import NamedTuple

from .results import Coroutine


class Piece(NamedTuple):
    """`pair` is a position in the coroutine's `slots`, or None for padding. `start` and `width` are on the bar."""

    pair: int | None
    offset: int
    size: int
    start: float
    width: float


def byte_map(coroutine: Coroutine, side: int, length: float, narrowest: float) -> list[Piece]:
    """Both sides are drawn to one scale, on which the longer is `length`. No piece shrinks out of sight."""
    maps = [_pieces(coroutine, each) for each in (0, 1)]
    least = min(narrowest, length / 2 / max(len(maps[0]), len(maps[1]), 1))
    scale = length / max(coroutine.largest_frame, 1)
    longest = max(sum(max(size * scale, least) for _, _, size in pieces) for pieces in maps)
    drawn = []
    start = 0.0
    for pair, offset, size in maps[side]:
        width = max(size * scale, least) * length / longest
        drawn.append(Piece(pair, offset, size, start, width))
        start += width
    return drawn


def _pieces(coroutine: Coroutine, side: int) -> list[tuple[int | None, int, int]]:
    split = coroutine.sides[side]
    if split is None or split.frame is None:
        return []
    slots = [(slot, number) for number, pair in enumerate(coroutine.slots) if (slot := (pair.a, pair.b)[side])]
    pieces: list[tuple[int | None, int, int]] = []
    end = 0
    for slot, number in sorted(slots, key=lambda each: (each[0].offset, each[0].field)):
        if slot.offset > end:
            pieces.append((None, end, slot.offset - end))
        if slot.size:
            pieces.append((number, slot.offset, slot.size))
        end = max(end, slot.offset + slot.size)
    if split.frame.size > end:
        pieces.append((None, end, split.frame.size - end))
    return pieces
