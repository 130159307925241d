"""Sorts failures into buckets, and does to buckets what people ask."""

import hashlib
from collections.abc import Collection, Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from triage.running import results

from .models import Bucket, Case, Fault, Implementation, Note, Run, Sighting, Signature
from .storage.storable import storable

LONGEST_TITLE = 300


def record(run: Run, signatures: Iterable[results.Signature]) -> None:
    """Files each fault of a run that has just failed. Call it with the case locked."""
    for found in dict.fromkeys(signatures):
        signature = _signature(found)
        fault, _ = Fault.objects.select_related("bucket").get_or_create(
            case_id=run.case_id, signature=signature, defaults={"bucket_id": signature.bucket_id}
        )
        Sighting.objects.create(run=run, fault=fault)
        if reopens(fault.bucket, run.implementation):
            Bucket.objects.filter(pk=fault.bucket_id).update(status=Bucket.Status.OPEN, fixed_in=None, fixed_at=None)
            build = run.implementation
            where = f"{build.label} {build.revision}".strip() if build.number > 1 else build.name
            add_note(fault.bucket, f"Reopened: case {run.case_id} fails on {where}.")


def reopens(bucket: Bucket, failing: Implementation) -> bool:
    """The versions that a fixed bucket was seen in go on failing. That is no news.

    But a fix lands on a branch that bears the number of the newest of them, so a later build of that should have it.
    """
    if bucket.status != Bucket.Status.FIXED or not failing.is_newest:
        return False
    is_later = not (bucket.fixed_at and failing.first_seen and failing.first_seen < bucket.fixed_at)
    should_have_fix = is_later and failing.number > 1 and not failing.is_release
    return failing.major + should_have_fix >= (bucket.fixed_in or 0)


def _live_sightings() -> QuerySet[Sighting]:
    """Earlier builds have no say in what fails today."""
    return Sighting.objects.filter(run__implementation__newest=None)


def live_faults() -> QuerySet[Fault]:
    """A fault outlives its runs' results, so that it stays in its bucket. These are the ones that some run shows."""
    return Fault.objects.filter(Exists(_live_sightings().filter(fault=OuterRef("pk"))))


def cases_in(bucket: Bucket) -> QuerySet[Case]:
    return Case.objects.filter(pk__in=live_faults().filter(bucket=bucket).values("case"))


def case_counts() -> dict[int, int]:
    """By bucket id."""
    return dict(live_faults().values_list("bucket").annotate(Count("case", distinct=True)))


def affected(bucket_ids: Collection[int]) -> dict[int, list[Implementation]]:
    """By bucket id, the implementations that fail, in column order."""
    sightings = _live_sightings().filter(fault__bucket__in=bucket_ids).order_by()
    seen = set(sightings.values_list("fault__bucket", "run__implementation").distinct())
    rows = sorted(Implementation.objects.all(), key=lambda row: row.column)
    return {bucket_id: [row for row in rows if (bucket_id, row.pk) in seen] for bucket_id in bucket_ids}


# These raise ValidationError, with a message for the person who asked.


def rename(bucket: Bucket, title: str) -> None:
    bucket.title = _title(title)
    bucket.save(update_fields=["title"])


def set_status(bucket: Bucket, status: str, fixed_in: int | None = None) -> None:
    """A fix is by default in the version after the newest that shows the fault."""
    if status not in Bucket.Status.values:
        raise ValidationError(f"A status is one of {', '.join(Bucket.Status.values)}.")
    if status == Bucket.Status.FIXED:
        newest = max((row.major for row in affected([bucket.pk])[bucket.pk]), default=0)
        if fixed_in is not None and not newest < fixed_in < 1000:
            raise ValidationError(f"It still fails in LLVM {newest}, so the fix is in {newest + 1} or later.")
        fixed_in = fixed_in or (newest + 1 if newest else None)
    else:
        fixed_in = None
    if status != bucket.status:
        bucket.fixed_at = timezone.now() if status == Bucket.Status.FIXED else None
    bucket.status, bucket.fixed_in = status, fixed_in
    bucket.save(update_fields=["status", "fixed_in", "fixed_at"])


def link_upstream(bucket: Bucket, url: str) -> None:
    """An empty address removes the link."""
    if url := url.strip():
        URLValidator(["http", "https"], message="The link must be an http or https address.")(url)
    bucket.upstream_url = storable(url)
    bucket.clean_fields()
    bucket.save(update_fields=["upstream_url"])


def add_note(bucket: Bucket, text: str, author: str = "") -> Note:
    if not text.strip():
        raise ValidationError("The note is empty.")
    return Note.objects.create(bucket=bucket, text=storable(text.strip()), author=storable(author))


def merge(source: Bucket, target: Bucket) -> None:
    """Moves all of `source` into `target`, its notes and link included, and deletes it."""
    if source.pk == target.pk:
        raise ValidationError("A bucket cannot be merged into itself.")
    with transaction.atomic():
        newest = max(affected([source.pk])[source.pk], key=lambda row: row.major, default=None)
        source.signatures.update(bucket=target)
        source.faults.update(bucket=target)
        source.notes.update(bucket=target)
        add_note(target, f"Merged in: {source.title} {source.upstream_url}")
        target.upstream_url = target.upstream_url or source.upstream_url
        if newest and reopens(target, newest):
            target.status, target.fixed_in = Bucket.Status.OPEN, None
            add_note(target, f"Reopened: a merged case fails on {newest.name}.")
        target.save()
        source.delete()


def split(bucket: Bucket, fault_ids: Collection[int], title: str = "") -> Bucket:
    """Moves some of the bucket's faults to a new one. A signature follows if none of its faults stays behind."""
    with transaction.atomic():
        moving = bucket.faults.filter(pk__in=fault_ids)
        staying = live_faults().filter(bucket=bucket).exclude(pk__in=fault_ids)
        first = moving.select_related("signature").first()
        if first is None or not staying.exists():
            raise ValidationError("Choose some of the bucket's cases, but not all.")
        new = Bucket.objects.create(title=_title(title.strip() or first.signature.title or first.signature.kind))
        signatures = bucket.signatures.filter(pk__in=moving.values("signature"))
        signatures.exclude(pk__in=staying.values("signature")).update(bucket=new)
        moving.update(bucket=new)
    return new


def _title(text: str) -> str:
    if not text.strip():
        raise ValidationError("A bucket needs a title.")
    return storable(" ".join(text.split()))[:LONGEST_TITLE]


def _signature(found: results.Signature) -> Signature:
    """A new one starts a bucket of its own."""

    def new_bucket() -> Bucket:
        return Bucket.objects.create(
            title=_title(Signature(kind=found.kind, text=found.text).title.strip() or found.kind)
        )

    digest = hashlib.sha256(storable(found.key).encode()).hexdigest()
    defaults: dict[str, Any] = {"kind": found.kind, "text": storable(found.text), "bucket": new_bucket}
    return Signature.objects.get_or_create(digest=digest, defaults=defaults)[0]
