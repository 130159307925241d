from hypothesis import given, settings
from hypothesis import strategies as st

from triage.compare.matching import diff_lines
from triage.compare.rows import DiffRow, Fold, marked, row_count, rows, unified
from triage.outputs.symbols import demangle

LINES = st.lists(st.sampled_from(["a 1", "a 2", "b 1", "c", "d", ""]), max_size=30)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(LINES, LINES, st.integers(0, 3))
def test_rows_hold_every_line_once_and_fold_only_equal_ones(first, second, context):
    stretches = diff_lines(first, second)
    everything = list(rows(stretches, unfolded=range(1, row_count(stretches) + 1)))
    assert [row.a for row in everything if row.a is not None] == list(range(len(first)))
    assert [row.b for row in everything if row.b is not None] == list(range(len(second)))
    assert all(first[row.a] == second[row.b] for row in everything if row.same)

    folded = list(rows(stretches, context=context))
    numbers = [number for each in folded for number in (each.numbers if isinstance(each, Fold) else [each.number])]
    assert numbers == [row.number for row in everything]
    assert [row for row in folded if isinstance(row, DiffRow) and not row.same] == [
        row for row in everything if not row.same
    ]


def test_a_unified_change_lists_what_goes_before_what_comes():
    shown = unified(list(rows(diff_lines(["x 1", "y 1", "z"], ["x 2", "y 2", "z"]))))
    assert [(row.number, side) for row, side in shown] == [(1, "a"), (2, "a"), (1, "b"), (2, "b"), (3, "")]


def test_changes_within_a_line_are_marked_by_whole_words():
    first, second = "musttail call void %f(ptr %frame)", "call void %f(ptr %frame.1)"
    left, right = marked(first, second)
    assert [first[mark.start : mark.stop] for mark in left if mark] == ["musttail ", "%frame"]
    assert [second[mark.start : mark.stop] for mark in right if mark] == ["%frame.1"]


def test_names_are_demangled_and_keep_what_splitting_added():
    assert demangle("_Z9fibonaccii.resume") == "fibonacci(int) .resume"
    assert demangle("?consume@@YA?AUtask@@U?$owner@H@@@Z.destroy") == "task consume(owner<int>) .destroy"
    assert [demangle(name) for name in ("f", "_Znonsense", "?")] == ["f", "_Znonsense", "?"]
