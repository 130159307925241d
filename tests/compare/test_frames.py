import pytest

import splitter
from splitter.versions import name_values, translate
from tests.compare.modules import SPLIT, SWAPPED_SLOTS, edited
from tests.llvm import CORPUS, compiled, opt, opt_split
from triage.compare import compare
from triage.compare.bytemap import byte_map


def only_coroutine(a, b):
    (coroutine,) = compare(a, b).coroutines
    return coroutine


def test_a_frame_is_read_from_the_output():
    split = only_coroutine(SPLIT, SPLIT).a
    assert (split.functions, split.suspend_points, split.tail_calls) == ((".destroy", ".resume"), 2, 1)
    assert (split.frame.size, split.frame.align, split.frame.padding) == (40, 8, 3)
    assert [(slot.offset, slot.size, slot.align, *slot.values) for slot in split.frame.slots] == [
        (0, 8, 8, "resume"),
        (8, 8, 8, "destroy"),
        (16, 8, 8, "%x"),
        (24, 8, 8, "%y"),
        (32, 4, 4, "%local"),
        (36, 1, 1, "index"),
    ]


@pytest.mark.parametrize("name", ["disjoint_scopes", "overaligned"])
def test_it_is_the_frame_that_the_splitter_says_it_made(name):
    passes = "coro-early,cgscc(coro-split<reuse-storage>),coro-cleanup"
    output, (explanation,) = splitter.split_and_explain(compiled(name, "-O2"), passes)
    frame = only_coroutine(output, output).a.frame
    assert frame.align == explanation.frame_align
    assert {(slot.offset, slot.size, frozenset(slot.values)) for slot in frame.slots} == {
        (slot.offset, slot.size, frozenset(slot.values)) for slot in explanation.slots
    }
    assert any(len(slot.values) > 1 for slot in frame.slots) or name != "disjoint_scopes"


def test_a_field_of_another_type_differs_though_no_line_does():
    comparison = compare(SPLIT, edited(SPLIT, "i64, i32, i2 }", "i64, i8, i2 }"))
    assert (comparison.same, comparison.diffs) == (False, [])
    assert comparison.coroutines[0].differences == ["%local is i32 in A and i8 in B"]


def test_an_order_that_misaligns_a_slot_differs():
    aligned = edited(SPLIT, "align 8 deref", "align 16 deref", "%x.spill.addr, align 8", "%x.spill.addr, align 16")
    swapped = edited(aligned, *SWAPPED_SLOTS)
    assert only_coroutine(aligned, swapped).differences == ["%x is aligned to 16 in A and 8 in B"]


def test_the_promise_may_not_move():
    promised = (
        SPLIT + "define ptr @promise(ptr %h) {\n  %p = getelementptr inbounds i8, ptr %h, i32 16\n  ret ptr %p\n}\n"
    )
    swapped = edited(promised, *SWAPPED_SLOTS)
    assert "%x is found by its offset, which is 16 in A and 24 in B" in only_coroutine(promised, swapped).differences


def test_nameless_slots_are_paired_by_their_use():
    swapped = edited(SPLIT, *SWAPPED_SLOTS)
    nameless = edited(swapped, "%x.spill.addr", "%.spill.addr", "%x.reload.addr", "%.reload.addr")
    nameless = edited(nameless, "%y.spill.addr", "%.spill.addr1", "%y.reload.addr", "%.reload.addr1")
    coroutine = only_coroutine(nameless, SPLIT)
    assert [(pair.name, pair.a.offset, pair.b.offset) for pair in coroutine.slots if pair.is_moved] == [
        ("%y", 16, 24),
        ("%x", 24, 16),
    ]
    assert coroutine.differences == []


def test_a_retcon_coroutine_has_a_suspend_point_for_each_continuation():
    output = opt_split(translate((CORPUS / "cases" / "retcon-rematerialised-yield.ll").read_text(), 22).text)
    split = compare(output, output).coroutines[0].a
    assert split.suspend_points == output.count("define internal") == len(split.functions)


def test_after_optimisation_slots_are_known_by_their_offsets():
    output = opt(name_values(compiled("generator", "-O2")), "-passes=default<O2>").stdout
    frame = compare(output, output).coroutines[0].a.frame
    assert f"dereferenceable({frame.size})" in output
    assert [slot.offset for slot in frame.slots][:3] == [0, 8, 16]


def test_a_byte_map_covers_the_frame_and_hides_no_slot():
    large = edited(SPLIT, "i64, i32, i2 }", "i64, [9000 x i32], i2 }", "dereferenceable(40)", "dereferenceable(36040)")
    pieces = byte_map(only_coroutine(large, SPLIT), 0, 1000, 10)
    assert [piece.pair for piece in pieces] == [0, 1, 2, 3, 4, 5, None]
    assert sum(piece.size for piece in pieces) == 36040
    assert pieces[-1].start + pieces[-1].width == pytest.approx(1000)
    assert min(piece.width for piece in pieces) > 9
