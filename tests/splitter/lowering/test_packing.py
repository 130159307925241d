from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from splitter.lowering.frame.packing import pack

SLOTS = st.tuples(st.integers(0, 40), st.sampled_from([1, 2, 4, 8, 16, 64]))


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(SLOTS, max_size=3), st.lists(SLOTS, max_size=12))
def test_slots_are_aligned_and_apart_and_the_fixed_ones_do_not_move(fixed, flexible):
    fixed_offsets, flexible_offsets = pack(fixed, flexible)
    assert fixed_offsets == pack(fixed, [])[0]
    placed = sorted(zip(fixed_offsets + flexible_offsets, fixed + flexible, strict=True))
    assert all(offset % align == 0 for offset, (_, align) in placed)
    assert all(offset + size <= following for (offset, (size, _)), (following, _) in pairwise(placed))


def test_small_slots_fill_the_gap_after_an_odd_promise():
    assert pack([(8, 8), (8, 8), (1, 1)], [(8, 8), (4, 4), (1, 1), (2, 2)]) == ([0, 8, 16], [24, 20, 17, 18])
