import pytest

from triage.judging import fold
from triage.oracle import Verdict
from triage.running.results import Outcome, Stage

STEPS = [None, Stage.IN, Stage.BEFORE, Stage.AFTER]


def folded(stages, *words):
    """Fails if a pair is asked about twice, or one for which there is no word."""
    unasked = {position: Verdict(word, f"pair {position}", f"cause {position}") for position, word in enumerate(words)}
    return fold(stages, unasked.pop)


def test_where_the_whole_agrees_no_step_is_asked_about():
    judgement = folded(STEPS, "same")
    assert (judgement.outcome, judgement.message, judgement.reason, judgement.is_right) == (Outcome.OK, "", "", True)


@pytest.mark.parametrize(
    ("steps", "stage", "position"),
    [(["different"], Stage.IN, 1), (["inconclusive", "different"], Stage.BEFORE, 2), (["same"] * 3, None, 0)],
)
def test_the_first_step_that_differs_places_a_difference(steps, stage, position):
    judgement = folded(STEPS, "different", *steps)
    assert (judgement.outcome, judgement.stage, judgement.position) == (Outcome.MISCOMPILE, stage, position)
    assert [signature.key for signature in judgement.signatures] == [f"miscompile: cause {position}"]


def test_a_step_that_the_whole_does_not_confirm_is_only_mentioned():
    judgement = folded(STEPS, "inconclusive", "different")
    assert (judgement.outcome, judgement.signatures, judgement.is_right) == (Outcome.OK, (), False)
    assert judgement.reason == "pair 0; splitting alone does differ: pair 1"


def test_who_splits_a_capture_is_blamed_only_if_the_case_itself_changes():
    assert folded([Stage.IN, None], "different", "same").is_right
    assert folded([Stage.IN, None], "different", "different").stage is Stage.IN
