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


def test_a_larger_frame_says_more_than_a_changed_output():
    base = Observation("ok", "same", "one", {"f": 24, "g": 40})
    grown = Observation("ok", "same", "two", {"f": 32, "g": 40, "new": 16})
    assert change(base, grown) is Change.FRAME_GREW
    assert grown_frames(base, grown) == {"f": (24, 32)}
    assert change(grown, base) is Change.OUTPUT_CHANGED
