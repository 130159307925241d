"""Puts questions to the oracle, and carries its answers to the runs that asked."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from triage.toolchains.implementations import source_hash
from triage.toolchains.results import Outcome, Pair, Signature

from . import buckets, doorbell, queue, runs
from .models import Blob, Case, OracleCheck, OraclePair, Run


def oracle_code() -> str:
    """Changes whenever the oracle might answer differently."""
    return hashlib.sha256((source_hash("triage.oracle") + source_hash("splitter.ir")).encode()).hexdigest()


@dataclass(frozen=True)
class Question:
    digest: str
    pairs: list[tuple[Blob, Blob, str]]

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Question":
        stored = [(Blob.of(pair.before), Blob.of(pair.after), pair.stage or "") for pair in pairs]
        words = [f"{before.digest} {after.digest} {stage}" for before, after, stage in stored]
        return cls(hashlib.sha256("\n".join([oracle_code(), *words]).encode()).hexdigest(), stored)

    @property
    def blobs(self) -> list[Blob]:
        return [blob for before, after, _ in self.pairs for blob in (before, after)]


def ask(question: Question, priority: int) -> OracleCheck:
    """The check for this question, which may be answered already. It stays locked, so no answer can slip past."""
    check, is_new = OracleCheck.objects.select_for_update().get_or_create(
        digest=question.digest, defaults={"priority": priority}
    )
    if is_new:
        OraclePair.objects.bulk_create(
            OraclePair(question=check, position=position, before_id=before.digest, after_id=after.digest, stage=stage)
            for position, (before, after, stage) in enumerate(question.pairs)
        )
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
