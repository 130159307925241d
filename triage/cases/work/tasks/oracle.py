"""Asks the oracle whether a valid output behaves like its input."""

import time

import msgspec

from triage.cases import verdicts
from triage.cases.history.toolchains import Bench
from triage.cases.models import OracleCheck

from . import performs


@performs(OracleCheck)
def perform(check: OracleCheck, bench: Bench) -> None:
    from triage.judging import ask_oracle, fold

    started = time.perf_counter()
    pairs = list(check.pairs.all())
    judgement = fold(
        [pair.stage for pair in pairs],
        lambda position: ask_oracle(pairs[position].before.text, pairs[position].after.text, bench.limits),
    )
    answer = judgement.verdict
    assert answer is not None
    verdicts.answer(
        check,
        verdict=answer.verdict,
        message=answer.message,
        signature=answer.signature,
        answer=msgspec.to_builtins(answer),
        position=judgement.position,
        seconds=time.perf_counter() - started,
    )
