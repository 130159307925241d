"""What is in a bucket, and which buckets a search finds."""

from collections.abc import Collection

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from triage.cases.models import Bucket, Case, Fault, Implementation, Sighting, Signature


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


def described_by(text: str) -> QuerySet[Bucket]:
    """Those that have the text in their title or its issue's number in their link, or took in a bucket which has."""
    number = text.removeprefix("#")
    linked = Q(upstream_url__regex=rf"\D{number}(\D|$)") if number.isdecimal() else Q(upstream_url__icontains=text)
    said = Q(title__icontains=text) | linked
    heirs: list[int] = []
    merged = Bucket.with_merged.exclude(merged_into=None).values_list("merged_into", flat=True)
    generation = list(merged.filter(said).distinct())
    while generation:
        heirs += generation
        generation = list(merged.filter(pk__in=generation).distinct())
    return Bucket.objects.filter(said | Q(pk__in=heirs))


def matching(text: str) -> QuerySet[Bucket]:
    signed = Signature.objects.filter(text__icontains=text).values("bucket")
    return described_by(text) | Bucket.objects.filter(pk__in=signed)


def is_untouched(bucket: Bucket) -> bool:
    """Whether no one has said anything about it. The first release kept no history, so its fields must tell too."""
    if bucket.status != Bucket.Status.OPEN or bucket.upstream_url or bucket.notes.exists() or bucket.edits.exists():
        return False
    return any(bucket.title in (each.bucket_title, Bucket.tidy(each.text)) for each in bucket.signatures.all())
