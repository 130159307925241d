"""Asks for a review when there is something to explain, and takes what people say is right."""

from collections.abc import Collection

from django.db import transaction

from . import runs
from .models import Case, OracleCheck, Priority, Review, Run
from .storage.storable import storable
from .work import queue


def note(check: OracleCheck | None, run: Run) -> None:
    """Gives a run the label that its check has found. Call it with the case locked, whenever either is new."""
    label = check.behaviour if check and (run.has_own_front_end or not run.compiled_by) else ""
    if (label, "") != (run.behaviour, run.group):
        run.behaviour, run.group = label, ""
        run.save(update_fields=["behaviour", "group"])
    if not (run.compiled_by or label):
        return

    priority = runs.follow_up(runs.follow_up(run.priority))  # after the other runs' checks
    others = Run.objects.filter(case=run.case_id).exclude(behaviour__in=["", label])
    if (check and check.has_undefined_main) or (label and others.exists()):
        request([run.case_id], priority)
    else:
        queue.requeue(Review.objects.filter(case=run.case_id), priority=priority)


def request(case_ids: Collection[int], priority: int = Priority.ORACLE, **fields: object) -> None:
    Review.objects.bulk_create([Review(case_id=case_id) for case_id in case_ids], ignore_conflicts=True)
    queue.requeue(Review.objects.filter(case__in=case_ids), priority=priority, **fields)


def decide(case: Case, *, expected: str | None = None, chosen: str = "", priority: int = Priority.VERDICT) -> None:
    """Says what the program should print, or which behaviour is right. With neither, the question is open again."""
    with transaction.atomic():
        if runs.lock_cases(Case.objects.filter(pk=case.pk)):
            request([case.pk], priority, expected=storable(expected), chosen=chosen)


def expected_of(case: Case) -> str | None:
    return Review.objects.filter(case=case).values_list("expected", flat=True).first()


def is_known(case: Case, label: str) -> bool:
    """Whether some version's program behaves so, and is well defined."""
    review = Review.objects.filter(case=case).first()
    group = review.conclusion.group_of(label) if review else None
    return group is not None and group.behaviour.misuse is None
