"""Puts questions to the oracle, and carries its answers to the runs that asked."""

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from django.conf import settings

from triage.cases import buckets, reviews, runs
from triage.cases.history import code
from triage.cases.models import Case, OracleCheck, OraclePair, Priority, Run, State
from triage.cases.storage.storable import storable
from triage.sandbox.limits import Limits

from . import doorbell, queue


def _digest(pairs: Sequence[OraclePair]) -> str:
    question = [code.fingerprint("triage.oracle", "triage.judging.folding")]
    question.append(str(settings.LIMITS.steps_for_main))
    question += (f"{pair.before_id} {pair.after_id} {pair.stage}" for pair in pairs)
    return hashlib.sha256("\n".join(question).encode()).hexdigest()


def is_answered(pairs: Sequence[OraclePair]) -> bool:
    return OracleCheck.objects.filter(digest=_digest(pairs), state=State.DONE).exists()


def work_out(
    pairs: Sequence[OraclePair], limits: Limits, progress: Callable[[str], None] | None = None
) -> dict[str, Any]:
    """The fields of the answered check. It takes the oracle's time, so call it outside any transaction."""
    from triage.judging import ask_oracle, fold, is_optimised

    started = time.perf_counter()
    judgement = fold(
        [pair.stage for pair in pairs],
        lambda position: ask_oracle(
            pairs[position].before.text,
            pairs[position].after.text,
            limits,
            optimised=is_optimised(pairs[position].stage),
            progress=progress,
        ),
    )
    answer = judgement.verdict
    assert answer is not None
    return {
        "verdict": answer.verdict,
        "message": answer.message,
        "signature": answer.signature,
        "answer": msgspec.to_builtins(answer),
        "progress": "",
        "position": judgement.position,
        "seconds": time.perf_counter() - started,
    }


def ask(pairs: Sequence[OraclePair], priority: int, worked_out: dict[str, Any] | None = None) -> OracleCheck:
    """The check of these unsaved pairs, which may be answered already. It stays locked, so no answer can slip past."""
    check, is_new = OracleCheck.objects.select_for_update().get_or_create(
        digest=_digest(pairs), defaults={"priority": priority}
    )
    if is_new:
        for pair in pairs:
            pair.question = check
        OraclePair.objects.bulk_create(pairs)
        doorbell.ring()
    elif not check.done and check.priority > priority:
        queue.hurry(OracleCheck.objects.filter(pk=check.pk), priority)
    if worked_out and queue.cancel(OracleCheck.objects.filter(pk=check.pk), **storable(worked_out)):
        check.refresh_from_db()
        spread(check)
    return check


def spread(check: OracleCheck) -> None:
    """Tells the runs that asked. Call it in the transaction that stores the answer."""
    failing = runs.lock_cases(Case.objects.filter(pk__in=check.runs.values("case")))
    check.runs.update(verdict=check.verdict, reason=check.reason)
    if check.verdict == OracleCheck.Verdict.DIFFERENT:
        for run in check.runs.select_related("implementation"):
            blame(run, check)
            failing[run.case_id] = True
    for run in check.runs.select_related("implementation") if check.behaviour else ():
        reviews.note(check, run)
    runs.summarize([case_id for case_id, fails in failing.items() if fails])


def blame(run: Run, check: OracleCheck, *, is_placed: bool = False) -> None:
    """Makes the run a miscompile, if the oracle has found a difference. One of C++ then waits again, to be placed."""
    if check.verdict == OracleCheck.Verdict.DIFFERENT:
        buckets.convict(run, check.signature, check.message, check.pair.stage)
        can_be_placed = run.compiled_by and run.implementation.traits.is_toolchain and run.implementation.active
        if can_be_placed and not (is_placed or check.pairs.count() > 1):
            queue.requeue(Run.objects.filter(pk=run.pk), priority=max(run.priority, Priority.EVIDENCE))
