"""Reduces a case, and saves each improvement as it comes."""

import time
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from triage.cases import reductions, reviews
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Blob, Priority, Reduction, Review
from triage.cases.storage import deletion
from triage.cases.work import connections, queue

if TYPE_CHECKING:
    from triage.reduce import Progress

# A save is also how the work learns that it has been cancelled.
SECONDS_BETWEEN_SAVES = 0.5


def doable(capabilities: Capabilities) -> QuerySet[Reduction]:
    return Reduction.objects.filter(implementation__in=capabilities.implementations).select_related("case")


def perform(reduction: Reduction, capabilities: Capabilities) -> None:
    from triage.reduce import DoesNotFail, Subject, cpp, reduce

    implementation = capabilities.implementations[reduction.implementation_id]
    peers = tuple(capabilities.registry.toolchains())
    subject = Subject(implementation, reduction.case.passes, capabilities.reference, capabilities.limits, peers)
    text = reduction.latest.text
    unit = reduction.case.unit if reduction.is_of_source else None
    review = Review.objects.filter(case=reduction.case).first() or Review()
    # A campaign fills the other cores itself.
    jobs = settings.JOBS if reduction.priority <= Priority.REQUESTED else 1
    recorder = _Recorder(reduction, text)
    try:
        with connections.let_go():
            if unit:
                wanted = cpp.Wanted(reduction.signature, review.expected, review.chosen)
                last = cpp.reduce(unit, subject, wanted, best=text, jobs=jobs, report=recorder.note)
            else:
                last = reduce(text, subject, reduction.signature, jobs=jobs, report=recorder.note)
    except DoesNotFail as refusal:
        queue.finish(reduction, ending=Reduction.Ending.FAILED, message=str(refusal))
        return
    notes = (
        [f"The expected output is that of {last.witness}, which gets the original right."]
        if last.expected is not None
        else []
    )
    draft = reductions.draft_of(reduction, last.unit or last.text, notes=notes)
    with transaction.atomic():
        recorder.save(last)
        result = reductions.store_result(reduction, draft)
        if last.expected is not None and result != reduction.case:
            reviews.decide(result, expected=last.expected, priority=reductions.priority_of_result(reduction))
        queue.finish(reduction, ending=Reduction.Ending.FINISHED)


class _Recorder:
    def __init__(self, reduction: Reduction, text: str) -> None:
        self._reduction = reduction
        self._saved_text = text
        self._saved_at = time.monotonic()
        self._earlier_trials = reduction.trials

    def note(self, progress: "Progress") -> None:
        if progress.text != self._saved_text or time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            with connections.turn():
                self.save(progress)

    def save(self, progress: "Progress") -> None:
        reduction, now = self._reduction, time.monotonic()
        fields: dict[str, Any] = {
            "step": progress.step,
            "trials": self._earlier_trials + progress.trials,
            "seconds": reduction.seconds + now - self._saved_at,
        }
        if progress.text == self._saved_text:
            queue.update(reduction, **fields)
        else:
            best, replaced = Blob.of(progress.text), reduction.best_id
            with transaction.atomic():
                Blob.store([best])
                queue.update(reduction, best_id=best.digest, lines=best.lines, **fields)
                deletion.collect_blobs([replaced] if replaced else [])
        self._saved_text, self._saved_at = progress.text, now
