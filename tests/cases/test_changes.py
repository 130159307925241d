import pytest

from tests.cases.test_timeline import SEEN
from triage.cases.history.changes import Change, change, grown_frames
from triage.cases.history.timeline import Observation


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("..", Change.UNCHANGED),
        (".I", Change.NEWLY_BROKEN),
        ("?M", Change.NEWLY_BROKEN),
        ("I.", Change.FIXED),
        ("I?", Change.FIXED),
        ("M?", Change.NO_EVIDENCE),
        ("IC", Change.STILL_BROKEN),
        ("-C", Change.NO_EVIDENCE),
        ("C-", Change.NO_EVIDENCE),
        (".-", Change.NO_EVIDENCE),
        (".p", Change.PENDING),
        (".w", Change.PENDING),
    ],
)
def test_is_this_a_regression(pair, expected):
    assert change(*(SEEN[letter] for letter in pair)) is expected


def test_a_candidate_may_not_reject_what_its_base_handled():
    base = Observation("ok", "same", major=22)
    rejects = Observation("unreadable", major=22, was_given=True)
    assert change(base, rejects) is Change.NEWLY_BROKEN
    assert change(base._replace(outcome="miscompile"), rejects) is Change.NEWLY_BROKEN
    assert change(base._replace(outcome="crash"), rejects) is Change.CANNOT_TELL
    assert change(rejects, rejects) is Change.NO_EVIDENCE
    assert change(base, rejects._replace(major=23)) is Change.CANNOT_TELL
    assert change(base, rejects._replace(major=21)) is Change.NO_EVIDENCE
    assert change(base, rejects._replace(major=23, was_given=False)) is Change.NO_EVIDENCE


@pytest.mark.parametrize("other", ".IM")
def test_an_output_that_we_cannot_read_is_never_passed_fixed_or_regressed(other):
    too_new = Observation("unsupported", major=24)
    assert change(SEEN[other], too_new) is Change.CANNOT_TELL
    assert change(too_new, SEEN[other]) in (Change.CANNOT_TELL, Change.NO_EVIDENCE)


def test_a_new_verdict_on_the_same_output_is_no_change_of_llvms():
    old = Observation("ok", "same", "hash", is_outdated=True)
    assert change(old, Observation("miscompile", "different", "hash")) is Change.STILL_BROKEN
    assert change(old._replace(outcome="miscompile"), Observation("ok", "same", "hash")) is Change.UNCHANGED


def test_a_larger_frame_says_more_than_a_changed_output():
    base = Observation("ok", "same", "one", {"f": 24, "g": 40})
    grown = Observation("ok", "same", "two", {"f": 32, "g": 40, "new": 16})
    assert change(base, grown) is Change.FRAME_GREW
    assert grown_frames(base, grown) == {"f": (24, 32)}
    assert change(grown, base) is Change.OUTPUT_CHANGED


def test_a_night_that_drops_a_spelling_is_no_regression():
    base = Observation("ok", "same", major=24)
    assert change(base, Observation("unreadable", major=24, was_given=True)) is Change.CANNOT_TELL


def test_a_back_end_that_was_not_run_has_fixed_nothing_and_regresses_from_nothing():
    failure = Observation("fatal-error", output_hash="one", stage="back-end")
    not_run = Observation("ok", "same", "one")
    run = not_run._replace(generated_code=True)
    assert [change(failure, each) for each in (not_run, run)] == [Change.NO_EVIDENCE, Change.FIXED]
    assert [change(each, failure) for each in (not_run, run)] == [Change.CANNOT_TELL, Change.NEWLY_BROKEN]
    assert change(run._replace(is_outdated=True), failure) is Change.NEWLY_BROKEN


def test_a_patch_that_takes_the_oracles_word_away_does_not_pass():
    base = Observation("ok", "same", "one", major=22)
    doubtful = Observation("ok", "inconclusive", "two", major=22)
    assert change(base, doubtful) is change(base, doubtful._replace(major=24)) is Change.CANNOT_TELL
    assert change(base._replace(verdict="inconclusive"), doubtful) is Change.OUTPUT_CHANGED
