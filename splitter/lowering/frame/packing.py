"""Gives the slots of a frame their offsets, with as little padding as a greedy choice finds."""

from collections.abc import Sequence

from splitter.ir.layout import align_up


def pack(fixed: Sequence[tuple[int, int]], flexible: Sequence[tuple[int, int]]) -> tuple[list[int], list[int]]:
    """Both are (size, alignment). The fixed ones keep their order at the start; the others may fill their gaps.

    At each offset the slot that needs the least padding is taken, and of those the most aligned, then the largest.
    """
    queues: dict[int, list[int]] = {}
    for number in sorted(range(len(flexible)), key=lambda each: (-flexible[each][1], flexible[each][0], -each)):
        queues.setdefault(flexible[number][1], []).append(number)
    flexible_offsets = [0] * len(flexible)

    def fill(end: int, limit: float) -> int:
        while choice := _best_fit(queues, flexible, end, limit):
            offset, alignment, position = choice
            number = queues[alignment].pop(position)
            flexible_offsets[number] = offset
            end = offset + flexible[number][0]
        return end

    fixed_offsets = []
    end = 0
    for size, alignment in fixed:
        offset = align_up(end, alignment)
        if end < offset:
            fill(end, offset)
        fixed_offsets.append(offset)
        end = offset + size
    fill(end, float("inf"))
    return fixed_offsets, flexible_offsets


def _best_fit(
    queues: dict[int, list[int]], slots: Sequence[tuple[int, int]], end: int, limit: float
) -> tuple[int, int, int] | None:
    best = None
    for alignment, queue in queues.items():
        offset = align_up(end, alignment)
        if offset < limit and (best is None or offset < best[0]):
            position = len(queue) - 1
            while position >= 0 and offset + slots[queue[position]][0] > limit:
                position -= 1
            if position >= 0:
                best = (offset, alignment, position)
    return best
