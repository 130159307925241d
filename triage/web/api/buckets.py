"""Buckets, and all that their page can do. The number of a merged bucket stands for the one that took it in."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from triage.cases import buckets, overview
from triage.cases.models import Bucket, Edit, Note
from triage.web.api.cases import CaseSummary
from triage.web.api.shapes import ERRORS, Page, Paging

router = Router(tags=["Buckets"])


class BucketSummary(Schema):
    id: int
    title: str
    url: str
    status: Bucket.Status
    fixed_in: int | None
    upstream_url: str
    implementations: list[str] = Field(description="Those that show the fault.")


class NoteSummary(Schema):
    id: int
    author: str
    text: str
    created_at: datetime
    edited_at: datetime | None


class EditSummary(Schema):
    bucket: int = Field(alias="bucket_id")
    author: str
    kind: Edit.Kind
    before: str
    after: str
    other: int | None = Field(alias="other_id", description="The other bucket of a merge or a split.")
    created_at: datetime


class BucketDetail(BucketSummary):
    merged: list[BucketSummary]
    notes: list[NoteSummary]
    history: list[EditSummary] = Field(description="The latest comes first.")


class Search(Paging):
    q: str = Field("", max_length=500, pattern=r"^[^\x00]*$", description="Text of a title, a link or a signature.")


class Description(Schema):
    """What is left out stays as it is."""

    title: str = ""
    status: Bucket.Status = Bucket.Status.OPEN
    fixed_in: int | None = None
    upstream_url: str = ""


class Words(Schema):
    text: str


class Merge(Schema):
    into: int


class Split(Schema):
    cases: list[int] = Field(max_length=500)
    title: str = ""


DETAIL: dict[Any, Any] = {200: BucketDetail, **ERRORS}


@router.get("/buckets", response={200: Page[BucketSummary], **ERRORS})
def list_buckets(request: HttpRequest, search: Query[Search]) -> dict[str, Any]:
    """The newest comes first."""
    chosen = buckets.matching(search.q) if search.q else Bucket.objects.all()
    return search.cut(chosen.order_by("-id"), _summaries)


@router.get("/buckets/{int:bucket_id}", response=DETAIL)
def get_bucket(request: HttpRequest, bucket_id: int) -> dict[str, Any]:
    return _detail(_bucket(bucket_id))


@router.get("/buckets/{int:bucket_id}/cases", response={200: Page[CaseSummary], **ERRORS})
def list_cases_in_bucket(request: HttpRequest, bucket_id: int, paging: Query[Paging]) -> dict[str, Any]:
    cases = buckets.cases_in(_bucket(bucket_id)).order_by("-id")
    return paging.cut(cases, lambda page: overview.as_json(overview.rows(page)))


@router.patch("/buckets/{int:bucket_id}", response=DETAIL)
def describe_bucket(request: HttpRequest, bucket_id: int, description: Description) -> dict[str, Any]:
    bucket = _bucket(bucket_id)
    buckets.describe(bucket, description.model_dump(exclude_unset=True), request.user.get_username())
    return _detail(bucket)


@router.post("/buckets/{int:bucket_id}/notes", response={201: NoteSummary, **ERRORS})
def add_note(request: HttpRequest, bucket_id: int, words: Words) -> Status[Note]:
    return Status(201, buckets.add_note(_bucket(bucket_id), words.text, request.user.get_username()))


@router.patch("/notes/{int:note_id}", response={200: NoteSummary, **ERRORS})
def edit_note(request: HttpRequest, note_id: int, words: Words) -> Note:
    """Only its author may."""
    note = get_object_or_404(Note, pk=note_id)
    buckets.rewrite_note(note, words.text, request.user.get_username())
    return note


@router.delete("/notes/{int:note_id}", response={204: None, **ERRORS})
def delete_note(request: HttpRequest, note_id: int) -> Status[None]:
    """Only its author may."""
    buckets.delete_note(get_object_or_404(Note, pk=note_id), request.user.get_username())
    return Status(204, None)


@router.post("/buckets/{int:bucket_id}/merge", response=DETAIL)
def merge_bucket(request: HttpRequest, bucket_id: int, merge: Merge) -> dict[str, Any]:
    """Gives the bucket that took it in."""
    target = _bucket(merge.into)
    buckets.merge(_bucket(bucket_id), target, request.user.get_username())
    return _detail(target)


@router.post("/buckets/{int:bucket_id}/unmerge", response=DETAIL)
def unmerge_bucket(request: HttpRequest, bucket_id: int) -> dict[str, Any]:
    """Takes the number of the bucket that was merged into another."""
    bucket = get_object_or_404(Bucket.with_merged, pk=bucket_id)
    buckets.unmerge(bucket, request.user.get_username())
    return _detail(bucket)


@router.post("/buckets/{int:bucket_id}/split", response=DETAIL)
def split_bucket(request: HttpRequest, bucket_id: int, split: Split) -> dict[str, Any]:
    """Gives the new bucket."""
    bucket, chosen = _bucket(bucket_id), set(split.cases)
    fault_ids = [pk for pk, case_id in bucket.faults.values_list("pk", "case") if case_id in chosen]
    return _detail(buckets.split(bucket, fault_ids, split.title, request.user.get_username()))


def _bucket(bucket_id: int) -> Bucket:
    return get_object_or_404(Bucket.with_merged, pk=bucket_id).heir


def _detail(bucket: Bucket) -> dict[str, Any]:
    family = bucket.family()
    summary, *merged = _summaries(family)
    notes, history = (list(model.objects.filter(bucket__in=family)) for model in (Note, Edit))
    return {**summary, "merged": merged, "notes": notes, "history": history}


def _summaries(page: list[Bucket]) -> list[dict[str, Any]]:
    affected = buckets.affected([bucket.pk for bucket in page])
    return [
        {
            **{name: getattr(bucket, name) for name in ("id", *buckets.DESCRIPTION)},
            "url": bucket.get_absolute_url(),
            "implementations": [row.name for row in affected[bucket.pk]],
        }
        for bucket in page
    ]
