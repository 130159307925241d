"""What a run and the oracle's verdicts on its pairs add up to. Pure: the caller says how the oracle is asked.

Blame needs the whole. The first pair is all that the implementation did, and a pair without a stage starts from the
case itself: only if all of those differ is there a miscompile. The other pairs are steps on the way, some of them
made for the purpose. They place a difference, and never make one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from triage.oracle.verdicts import Answer, Verdict
from triage.running.results import Outcome, Result, Signature, Stage


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    message: str = ""  # of an outcome other than ok
    signatures: tuple[Signature, ...] = ()
    stage: Stage | None = None
    verdict: Verdict | None = None  # the one that speaks for all, if the oracle was asked
    position: int = 0  # of the pair that the verdict is about
    stderr: str = ""
    emitted: str = ""  # for C++, the IR that was compiled, with line tables
    generated_code: bool = False  # whether the back end has taken the output

    @property
    def oracle(self) -> Answer | Literal[""]:
        return self.verdict.verdict if self.verdict else ""

    @property
    def reason(self) -> str:
        """Why the oracle is inconclusive, or empty."""
        return self.verdict.message if self.verdict and self.oracle == "inconclusive" else ""

    @property
    def is_right(self) -> bool:
        """Valid output, for which the oracle vouches."""
        return self.oracle == "same"


def judge(result: Result, ask: Callable[[str, str, bool], Verdict] | None = None) -> Judgement:
    """`ask` takes two modules and whether they were optimised on the way. Without it, the result speaks for itself."""
    if result.outcome is not Outcome.OK:
        return Judgement(result.outcome, result.message, result.signatures, result.stage, stderr=result.stderr)
    if ask is None or not result.pairs:
        return Judgement(Outcome.OK)
    questions = [(pair.before, pair.after, is_optimised(pair.stage)) for pair in result.pairs]
    return fold([pair.stage for pair in result.pairs], lambda position: ask(*questions[position]))


def is_optimised(stage: str | None) -> bool:
    """Whether other than coroutine passes may have run between the two modules of a pair."""
    return stage != Stage.IN


def fold(stages: Sequence[str | None], verdict_on: Callable[[int], Verdict]) -> Judgement:
    """Judges a valid output. `stages` has each pair's stage, and no pair is asked about twice or without need."""
    verdict_on = cache(verdict_on)
    wholes = [position for position, stage in enumerate(stages) if position == 0 or not stage]
    steps = [position for position in range(len(stages)) if position not in wholes]

    for position in wholes:
        verdict = verdict_on(position)
        if verdict.verdict == "inconclusive":
            splitting = [verdict_on(step) for step in steps if stages[step] == Stage.IN]
            verdict = _with_suspicion(verdict, splitting)
        if verdict.verdict != "different":
            return Judgement(Outcome.OK, verdict=verdict, position=position)

    position = next((step for step in steps if verdict_on(step).verdict == "different"), 0)
    verdict, stage = verdict_on(position), stages[position]
    if stage == Stage.AFTER and any(verdict_on(step).verdict != "same" for step in steps if stages[step] == Stage.IN):
        stage = None  # splitting is not cleared
    signatures = (Signature("miscompile", verdict.signature),)
    return Judgement(
        Outcome.MISCOMPILE, verdict.message, signatures, Stage(stage) if stage else None, verdict, position
    )


def _with_suspicion(whole: Verdict, splitting: list[Verdict]) -> Verdict:
    """A difference that the whole neither confirms nor refutes is no verdict, but someone should have a look."""
    for verdict in splitting:
        if verdict.verdict == "different":
            return replace(
                whole, message=f"{whole.message.rstrip('.')}; splitting alone does differ: {verdict.message}"
            )
    return whole
