"""A long run of `main`, in a child."""

from dataclasses import replace

import pytest

from tests.llvm import opt_split
from tests.oracle.modules import coroutine
from triage.judging import ask_oracle
from triage.sandbox.limits import DEFAULT_LIMITS, from_environment

ENDLESS = coroutine(
    rest="define i32 @main() {\nentry:\n  %h = call ptr @f(i32 1)\n  br label %spin\nspin:\n  br label %spin\n}"
)


def test_the_budget_is_a_setting_that_fits_the_time_limit(monkeypatch):
    monkeypatch.setenv("COROTRIAGE_ORACLE_STEPS", "20000")
    limits = from_environment()
    assert "stopped after 20,0" in ask_oracle(ENDLESS, opt_split(ENDLESS), limits).reasons[0]
    assert replace(DEFAULT_LIMITS, seconds=2).steps_for_main == 400_000


def test_the_caller_is_told_how_far_it_has_come():
    told = []

    def stop_when_told(progress):
        told.append(progress)
        raise KeyboardInterrupt

    limits = replace(DEFAULT_LIMITS, seconds=10_000, oracle_steps=10**9)
    with pytest.raises(KeyboardInterrupt):
        ask_oracle(ENDLESS, opt_split(ENDLESS), limits, progress=stop_when_told)
    assert told[0].endswith(",000,000 steps into the input")


def test_the_runs_that_confirm_a_difference_have_time_of_their_own():
    assert DEFAULT_LIMITS.with_time_for_reruns.seconds == 300
    assert replace(DEFAULT_LIMITS, oracle_steps=50_000).with_time_for_reruns.seconds == 61
