"""Deletes cases, and with them every text that nothing else refers to."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, models, transaction
from django.db.models import Exists, OuterRef, QuerySet

from triage.cases.buckets import is_untouched
from triage.cases.models import (
    Blob,
    Bucket,
    Case,
    Discovery,
    Fault,
    OracleCheck,
    OraclePair,
    Reduction,
    Run,
    Signature,
    State,
)

from .chunks import chunks


def delete_case(case: Case) -> None:
    delete_cases(Case.objects.filter(pk=case.pk))


def delete_cases(chosen: QuerySet[Case]) -> int:
    """A few hundred at most. Cases made from them stay, as do hunts' finds and buckets that people have worked on."""
    with transaction.atomic():
        locked = Case.objects.select_for_update().filter(pk__in=chosen.values("pk")).order_by("id")
        case_ids = list(locked.values_list("id", flat=True))
        if not case_ids:
            return 0
        cases = Case.objects.filter(pk__in=case_ids)
        buckets = list(Fault.objects.filter(case__in=case_ids).values_list("bucket", flat=True))
        digests = _blobs_of(cases)
        for relation in Case._meta.get_fields(include_hidden=True):
            if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.CASCADE:
                theirs = relation.field.model._base_manager.filter(**{f"{relation.field.name}__in": case_ids})
                digests |= _blobs_of(theirs)

        # The reduction that made one has its text too.
        makers = Reduction.objects.filter(result__in=case_ids, state=State.DONE)
        digests |= _blobs_of(makers)
        makers.update(best=None)
        for discovery in Discovery.objects.filter(case__in=case_ids).exclude(reduction=None):
            discovery.remnant = discovery.reduction.result if discovery.reduction else None
            discovery.save(update_fields=["remnant"])

        with collecting_leftovers(Run.objects.filter(case__in=case_ids)):
            cases.delete()
        collect_blobs(digests)
        _drop_empty(buckets)
    empty_the_log()
    return len(case_ids)


def empty_the_log() -> None:
    """Or SQLite's would keep what was deleted."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def delete_runs(runs: QuerySet[Run]) -> None:
    for ids in chunks(list(runs.values_list("id", flat=True))):
        with collecting_leftovers(Run.objects.filter(pk__in=ids)):
            Run.objects.filter(pk__in=ids).delete()


def _drop_empty(bucket_ids: list[int]) -> None:
    """A bucket takes its signatures along, and they their faults. So one that a split-off case has moves there."""
    unused = Bucket.objects.filter(pk__in=bucket_ids, faults=None)
    empty = Bucket.objects.filter(pk__in=[bucket.pk for bucket in unused if is_untouched(bucket)])
    for fault in Fault.objects.filter(signature__bucket__in=empty).order_by("-id"):
        Signature.objects.filter(pk=fault.signature_id).update(bucket=fault.bucket_id)
    empty.delete()


@contextmanager
def collecting_leftovers(runs: QuerySet[Run]) -> Iterator[None]:
    """After the block, deletes the blobs and oracle checks that these runs had and that no one has any more."""
    digests = _blobs_of(runs)
    check_ids = set(runs.exclude(oracle=None).values_list("oracle", flat=True))
    yield
    orphans = OracleCheck.objects.filter(pk__in=check_ids, runs=None)
    digests |= _blobs_of(OraclePair.objects.filter(question__in=orphans))
    orphans.delete()
    if digests := digests - _blobs_of(runs):  # a run that is judged again mostly has the same texts as before
        collect_blobs(digests)


def collect_blobs(digests: Iterable[str]) -> None:
    """Deletes those of the blobs that no row refers to."""
    unused = Blob.objects.only("digest")
    for relation in Blob._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel):
            users = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            unused = unused.filter(~Exists(users))
    for some in chunks(sorted(digests)):
        unused.filter(pk__in=some).delete()


def _blobs_of(rows: QuerySet[Any]) -> set[str]:
    columns = [field.name for field in rows.model._meta.fields if field.related_model is Blob]
    return {digest for row in rows.values_list(*columns) for digest in row if digest} if columns else set()
