"""Puts questions to the oracle, and carries its answers to the runs that asked."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from triage.running.results import Outcome, Signature
from triage.toolchains.implementations import source_hash

from . import buckets, runs
from .models import Case, OracleCheck, OraclePair, Run
from .work import doorbell, queue


def oracle_code() -> str:
    """Changes whenever the oracle might answer differently."""
    return hashlib.sha256((source_hash("triage.oracle") + source_hash("splitter.ir")).encode()).hexdigest()


def ask(pairs: Sequence[OraclePair], priority: int) -> OracleCheck:
    """The check of these unsaved pairs, which may be answered already. It stays locked, so no answer can slip past."""
    question = [oracle_code(), *(f"{pair.before_id} {pair.after_id} {pair.stage}" for pair in pairs)]
    check, is_new = OracleCheck.objects.select_for_update().get_or_create(
        digest=hashlib.sha256("\n".join(question).encode()).hexdigest(), defaults={"priority": priority}
    )
    if is_new:
        for pair in pairs:
            pair.question = check
        OraclePair.objects.bulk_create(pairs)
        doorbell.ring()
    elif not check.done and check.priority > priority:
        queue.hurry(OracleCheck.objects.filter(pk=check.pk), priority)
    return check


def answer(check: OracleCheck, **fields: Any) -> None:
    with transaction.atomic():
        queue.finish(check, **fields)
        failing = runs.lock_cases(Case.objects.filter(pk__in=check.runs.values("case")))
        check.runs.update(verdict=check.verdict)
        if check.verdict == OracleCheck.Verdict.DIFFERENT:
            for run in check.runs.select_related("implementation"):
                blame(run, check)
                failing[run.case_id] = True
        runs.summarize([case_id for case_id, fails in failing.items() if fails])


def blame(run: Run, check: OracleCheck) -> None:
    """Makes the run a miscompile, if the oracle has found a difference."""
    if check.verdict == OracleCheck.Verdict.DIFFERENT:
        run.outcome, run.message, run.stage = Outcome.MISCOMPILE, check.message, check.pair.stage
        run.save(update_fields=["outcome", "message", "stage"])
        buckets.record(run, [Signature("miscompile", check.signature)])
