"""Asks the oracle whether a valid output behaves like its input."""

import time
from typing import TYPE_CHECKING

import msgspec

from splitter.ir.errors import IRError
from triage.cases import verdicts
from triage.cases.models import OracleCheck, OraclePair
from triage.cases.toolchains import Bench
from triage.toolchains import children
from triage.toolchains.errors import ChildCrash, ChildError

from . import performs

if TYPE_CHECKING:
    from triage.oracle import Verdict

# Of the verdicts on a check's pairs, the one that speaks for all is the first of the earliest kind here.
GRAVEST_FIRST = ["different", "inconclusive", "same"]


@performs(OracleCheck)
def perform(check: OracleCheck, bench: Bench) -> None:
    started = time.perf_counter()
    answers = []
    for pair in check.pairs.all():
        answers.append(_judge(pair, bench))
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


def _judge(pair: OraclePair, bench: Bench) -> "Verdict":
    """What would stop the oracle again on a second try is no reason to retry: it cannot tell."""
    from triage.oracle import Verdict, check

    try:
        return children.call(check, pair.before.text, pair.after.text, limits=bench.limits)
    except ChildCrash as error:
        return Verdict("inconclusive", f"a fault of corotriage stopped the oracle: {error}")
    except (ChildError, IRError) as error:
        return Verdict("inconclusive", f"the oracle gave up: {error}")
