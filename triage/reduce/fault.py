"""The fault that a reduction keeps, and the test of whether a text still shows it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from triage.judging import Judgement, Subject
from triage.running.diagnostics.signatures import normalised
from triage.running.diagnostics.verifier import read_complaints
from triage.running.results import Outcome, Signature, Stage

# A candidate is smaller than the original. One that takes this much longer is stuck, and not worth the full limit.
SLOWDOWN = 10
LEAST_SECONDS = 15
FEWEST_STEPS, MORE_STEPS, SPARE_STEPS = 200_000, 8, 2


class DoesNotFail(Exception):
    """There is nothing to reduce. The message says what happened instead."""

    def __init__(self, message: str, outcome: Outcome) -> None:
        super().__init__(message)
        self.outcome = outcome


@dataclass(frozen=True)
class KeptFault:
    subject: Subject
    signature: Signature
    stage: Stage | None
    #: All that the original shows. A candidate may lose the others, but must not bring a new one.
    known: frozenset[Signature]

    @property
    def is_miscompile(self) -> bool:
        return self.signature.kind == "miscompile"

    def is_shown_by(self, text: str) -> bool:
        result = self.subject.run(text, with_oracle=self.is_miscompile)
        if self.is_miscompile and result.stage != self.stage:
            return False
        return self.signature in result.signatures and self.known.issuperset(result.signatures)


def without_source(subject: Subject, text: str) -> tuple[Subject, str]:
    """What is reduced of C++ is the IR of the failing version's own clang. Raises DoesNotFail if there is none."""
    result = subject.front_end(text)
    if result.outcome is not Outcome.OK:
        name = subject.implementation.name
        raise DoesNotFail(f"there is no IR to reduce on {name}: {result.outcome}, {result.message}", result.outcome)
    return replace(subject, source=None), result.original


def find_fault(subject: Subject, text: str, wanted: str) -> KeptFault:
    """The first fault that has `wanted` in its signature or its message. Raises DoesNotFail."""
    subject, result = first_run(subject, text)
    signature = chosen_signature(result, wanted)
    if signature is None:
        raise why_nothing_fails(subject.implementation.name, result, wanted)
    if result.outcome is Outcome.MISCOMPILE:

        def is_enough(steps: int) -> bool:
            return with_steps(subject, steps).run(text, with_oracle=True).verdict == result.verdict

        subject = with_steps(subject, few_steps(subject, is_enough))
    return KeptFault(subject, signature, result.stage, frozenset(result.signatures))


def few_steps(subject: Subject, is_enough: Callable[[int], bool], steps: int = FEWEST_STEPS) -> int:
    """Many candidates loop for ever. The oracle gives each only a few times the steps that the original needs."""
    while steps * SPARE_STEPS < subject.limits.steps_for_main:
        if is_enough(steps):
            return steps * SPARE_STEPS
        steps *= MORE_STEPS
    return subject.limits.oracle_steps


def with_steps(subject: Subject, steps: int) -> Subject:
    return replace(subject, limits=replace(subject.limits, oracle_steps=steps))


def why_nothing_fails(name: str, result: Judgement, wanted: str) -> DoesNotFail:
    if result.signatures:
        shown = "; ".join(signature.key for signature in result.signatures)
        return DoesNotFail(f"it does not fail on {name} with '{wanted}', but with: {shown}", result.outcome)
    doubt = result.reason and f"the oracle cannot tell whether it is right: {result.reason}"
    detail = f", {result.message or doubt}".removesuffix(", ")
    return DoesNotFail(f"it does not fail on {name}: {result.outcome}{detail}", result.outcome)


def first_run(subject: Subject, text: str) -> tuple[Subject, Judgement]:
    """The original's result, and the subject for candidates: with less patience, and a back end only if that fails."""
    started = time.perf_counter()
    result = replace(subject, generates_code=True).run(text, with_oracle=True)
    seconds = time.perf_counter() - started
    limits = replace(subject.limits, seconds=min(subject.limits.seconds, max(LEAST_SECONDS, SLOWDOWN * seconds)))
    return replace(subject, limits=limits, generates_code=result.stage is Stage.BACK_END), result


def chosen_signature(result: Judgement, wanted: str) -> Signature | None:
    """People paste what opt printed or what a page shows, with or without the names that a signature leaves out."""
    if not result.signatures:
        return None
    wanted = wanted.strip()
    said = {signature: [signature.key] for signature in result.signatures}
    said[result.signatures[0]].append(result.message)
    if result.outcome is Outcome.INVALID_OUTPUT:
        for complaint in read_complaints(result.stderr):
            said.get(Signature("verifier", normalised(complaint.message)), []).append(complaint.message)
    if len(said) == 1:
        said[result.signatures[0]].append(result.stderr)

    exact = [signature for signature in said if wanted in (signature.key, signature.text)]
    partial = [signature for signature in said if any(wanted.casefold() in text.casefold() for text in said[signature])]
    return next(iter(exact + partial), None)
