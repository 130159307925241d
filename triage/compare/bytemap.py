"""A frame as a bar: where each slot and each stretch of padding is drawn."""

from collections.abc import Iterable
from typing import NamedTuple

from .results import CoroutinePair

#: The number of a slot, or None for padding; its offset; its size.
Extent = tuple[int | None, int, int]


class Piece(NamedTuple):
    """`pair` is a position in the coroutine's `slots`, or None for padding. `start` and `width` are on the bar."""

    pair: int | None
    offset: int
    size: int
    start: float
    width: float


def byte_map(coroutine: CoroutinePair, side: int, length: float, narrowest: float) -> list[Piece]:
    """Both sides are drawn to one scale, on which the longer is `length`. No piece shrinks out of sight."""
    return to_scale([_pieces(coroutine, each) for each in (0, 1)], side, length, narrowest)


def to_scale(maps: list[list[Extent]], side: int, length: float, narrowest: float) -> list[Piece]:
    least = min(narrowest, length / 2 / max(*map(len, maps), 1))
    scale = length / max(*(sum(size for _, _, size in pieces) for pieces in maps), 1)
    longest = max(sum(max(size * scale, least) for _, _, size in pieces) for pieces in maps)
    drawn = []
    start = 0.0
    for pair, offset, size in maps[side]:
        width = max(size * scale, least) * length / longest
        drawn.append(Piece(pair, offset, size, start, width))
        start += width
    return drawn


def _pieces(coroutine: CoroutinePair, side: int) -> list[Extent]:
    split = coroutine.sides[side]
    if split is None or split.frame is None:
        return []
    slots = [(slot, number) for number, pair in enumerate(coroutine.slots) if (slot := (pair.a, pair.b)[side])]
    slots.sort(key=lambda each: (each[0].offset, each[0].field))
    return with_padding([(number, slot.offset, slot.size) for slot, number in slots], split.frame.size)


def with_padding(slots: Iterable[Extent], frame_size: int, *, keeps_empty: bool = False) -> list[Extent]:
    """`slots` come in the order of their offsets."""
    pieces: list[Extent] = []
    end = 0
    for number, offset, size in slots:
        if offset > end:
            pieces.append((None, end, offset - end))
        if size or keeps_empty:
            pieces.append((number, offset, size))
        end = max(end, offset + size)
    if frame_size > end:
        pieces.append((None, end, frame_size - end))
    return pieces
