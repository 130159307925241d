import random

import pytest

from triage.cases.models import Blob, Case
from triage.web import listing


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that lines, and the characters in them, straddle pieces."""
    monkeypatch.setattr("triage.cases.models.blob.PACKED_PIECE", 7)
    monkeypatch.setattr("triage.cases.models.blob.SECTION", 12)


@pytest.mark.parametrize("seed", range(20))
def test_any_window_holds_the_lines_that_llvm_counts(seed):
    dice = random.Random(seed)
    lines = ["".join(dice.choices("abé \f\r\u2028", k=dice.choice([0, 0, 3, 200]))) for _ in range(60)] + ["last"]
    blob = Blob.of("\n".join(lines) + dice.choice(["", "\n"]))
    for first in range(1, 64):
        found = listing.raw_lines(blob, range(first, first + 5))
        assert [line.decode() for line in found] == lines[first - 1 : first + 4]


def test_find_goes_on_from_a_line_and_round_at_the_end():
    blob = Blob.of("one\nneedle\ntwo\na needle, a needle\nthree")
    assert [listing.find(blob, "needle", after) for after in range(6)] == [2, 2, 4, 4, 2, 2]
    assert listing.find(blob, "three", 0) == 5
    assert listing.find(blob, "thread", 3) is None


def test_the_end_of_a_text_is_read_without_unpacking_its_start():
    blob = Blob.of("".join(f"line {number}\n" for number in range(1, 1001)))
    assert blob.text.count("\n") == blob.lines == 1000
    blob.data = b"\xff" * 100 + blob.data[100:]
    assert listing.raw_lines(blob, range(999, 1005)) == [b"line 999", b"line 1000"]


def test_a_window_knows_its_neighbours():
    blob = Blob.of("ret void\n" * 1000)
    window = listing.window(blob, listing.around(900), "llvm")
    assert (window.lines[0].number, window.lines[-1].number) == (840, 1000)
    assert window.above == range(640, 840)
    assert not window.below


def test_a_long_line_is_cut_and_says_by_how_much():
    (line,) = listing.window(Blob.of("x" * 10_000), listing.around(1), "llvm").lines
    assert len(line.html) + line.left_out == 10_000
    assert line.left_out == 10_000 - listing.LONGEST_SHOWN


def test_the_lines_of_preprocessed_source_lead_to_no_listing(db):
    assert listing.source_pages(Case(pk=1, source_path="a.cpp")) == {"a.cpp": "/cases/1/source/"}
    assert listing.source_pages(Case(pk=1, source_path="a.cpp", is_preprocessed=True)) == {}
