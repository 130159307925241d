"""Merges buckets, parts them again, and splits cases off.

A merged bucket gives up its signatures and faults. It keeps its number, all that people said, and what it gave.
"""

from collections.abc import Collection
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max

from triage.cases.models import Bucket, Edit, Fault
from triage.cases.storage.chunks import chunks

from .contents import affected, live_faults
from .editing import DESCRIPTION, checked_title, lock, reopen, reopens, write


def merge(source: Bucket, target: Bucket, author: str = "") -> None:
    with transaction.atomic():
        target = target.heir
        lock(source, target)
        if source.pk == target.pk:
            raise ValidationError("A bucket cannot be merged into itself.")
        if source.merged_into_id or target.merged_into_id:
            raise ValidationError("Meanwhile someone has merged one of the two.")
        newest = max(affected([source.pk])[source.pk], key=lambda row: row.major, default=None)
        before = _description(target)
        target.edits.create(kind=Edit.Kind.MERGED, other=source, author=author)
        write(target, {"upstream_url": target.upstream_url or source.upstream_url}, author)
        if newest and reopens(target, newest):
            reopen(target, f"a merged case fails on {newest.name}")
        source.merged_into = target
        source.given = {
            "signatures": list(source.signatures.values_list("pk", flat=True)),
            "faults": list(source.faults.values_list("pk", flat=True)),
            "last_fault": Fault.objects.aggregate(last=Max("pk", default=0))["last"],
            "target_before": before,
            "target_after": _description(target),
        }
        source.save()
        source.signatures.update(bucket=target)
        source.faults.update(bucket=target)


def unmerge(source: Bucket, author: str = "") -> None:
    """It gets back what it gave, and the later failures that would have been its own."""
    with transaction.atomic():
        heir = source.heir
        lock(source, heir)
        if source.merged_into_id is None:
            raise ValidationError(f"Bucket {source.pk} is not merged into another.")
        given = source.given
        heir.signatures.filter(pk__in=given["signatures"]).update(bucket=source)
        heir.faults.filter(signature__bucket=source, pk__gt=given["last_fault"]).update(bucket=source)
        for ids in chunks(given["faults"]):
            heir.faults.filter(pk__in=ids).update(bucket=source)

        heir.edits.create(kind=Edit.Kind.UNMERGED, other=source, author=author)
        for names in (["upstream_url"], ["status", "fixed_in"]):
            if heir.pk == source.merged_into_id and all(getattr(heir, n) == given["target_after"][n] for n in names):
                write(heir, {name: given["target_before"][name] for name in names}, author)
        source.edits.create(kind=Edit.Kind.SPLIT_FROM, other=heir, author=author)
        source.merged_into, source.given = None, {}
        source.save()


def split(bucket: Bucket, fault_ids: Collection[int], title: str = "", author: str = "") -> Bucket:
    """Moves some of the bucket's faults to a new one. A signature follows if none of its faults stays behind."""
    with transaction.atomic():
        lock(bucket)
        moving = bucket.faults.filter(pk__in=fault_ids)
        staying = live_faults().filter(bucket=bucket).exclude(pk__in=fault_ids)
        first = moving.select_related("signature").first()
        if first is None or not staying.exists():
            raise ValidationError("Choose some of the bucket's cases, but not all.")
        new = Bucket.objects.create(title=checked_title(title.strip() or first.signature.bucket_title))
        signatures = bucket.signatures.filter(pk__in=moving.values("signature"))
        signatures.exclude(pk__in=staying.values("signature")).update(bucket=new)
        moving.update(bucket=new)
        bucket.edits.create(kind=Edit.Kind.SPLIT, other=new, author=author)
        new.edits.create(kind=Edit.Kind.SPLIT_FROM, other=bucket, author=author)
    return new


def _description(bucket: Bucket) -> dict[str, Any]:
    return {name: getattr(bucket, name) for name in DESCRIPTION}
