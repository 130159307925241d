"""Asks the oracle whether a valid output behaves like its input."""

import time

import msgspec

from triage.cases import verdicts
from triage.cases.history.toolchains import Bench
from triage.cases.models import OracleCheck

from . import performs

# Of the verdicts on a check's pairs, the one that speaks for all is the first of the earliest kind here.
GRAVEST_FIRST = ["different", "inconclusive", "same"]


@performs(OracleCheck)
def perform(check: OracleCheck, bench: Bench) -> None:
    from triage.reduce import ask_oracle

    started = time.perf_counter()
    answers = []
    for pair in check.pairs.all():
        answers.append(ask_oracle(pair.before.text, pair.after.text, bench.limits))
        if answers[-1].verdict == "different":
            break
    position, answer = min(enumerate(answers), key=lambda each: GRAVEST_FIRST.index(each[1].verdict))
    verdicts.answer(
        check,
        verdict=answer.verdict,
        message=answer.message,
        signature=answer.signature,
        answer=msgspec.to_builtins(answer),
        position=position,
        seconds=time.perf_counter() - started,
    )
