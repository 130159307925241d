"""A bucket's title, status, link and notes. Each change goes into its history."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from triage.cases.models import Bucket, Edit, Implementation, Note
from triage.cases.storage.storable import storable

from .contents import affected

DESCRIPTION = ("title", "status", "fixed_in", "upstream_url")
LINK = re.compile(r"https?://[^\s/?#]+\S*", re.IGNORECASE)  # Django's validator wants a dot in the host's name
LONGEST_LINK = 500


class Conflict(ValidationError):
    """Someone else has changed the same thing."""


def describe(bucket: Bucket, wanted: Mapping[str, Any], author: str = "", *, seen: Mapping[str, Any] = {}) -> None:
    """Sets the fields of DESCRIPTION that `wanted` has. `seen` is what the person saw there when they began.

    What they left as they saw it stays as it is now, whoever has changed it meanwhile.
    """
    with transaction.atomic():
        lock(bucket)
        changed = {name: value for name, value in wanted.items() if name not in seen or seen[name] != value}
        for name, value in changed.items():
            if name in seen and (now := getattr(bucket, name)) not in (seen[name], value):
                label = Edit.Kind(name).label
                raise Conflict(f"Meanwhile someone has set the {label} to “{now or ''}”. Save again to replace that.")
        if "title" in changed:
            changed["title"] = checked_title(changed["title"])
        if "upstream_url" in changed:
            changed["upstream_url"] = _checked_link(changed["upstream_url"])
        if "status" in changed or "fixed_in" in changed:
            changed |= _checked_status(bucket, changed.get("status", bucket.status), changed.get("fixed_in"))
        write(bucket, changed, author)


def lock(*buckets: Bucket) -> None:
    """Brings them up to date, and keeps other writers off until the transaction ends."""
    for bucket in sorted(buckets, key=lambda each: each.pk):
        bucket.refresh_from_db(from_queryset=Bucket.with_merged.select_for_update(no_key=True))


def write(bucket: Bucket, fields: Mapping[str, Any], author: str = "") -> None:
    for name in DESCRIPTION:
        before = getattr(bucket, name)
        if (after := fields.get(name, before)) != before:
            bucket.edits.create(kind=name, before=before or "", after=after or "", author=author)
            setattr(bucket, name, after)
            if name == "status":
                bucket.fixed_at = timezone.now() if after == Bucket.Status.FIXED else None
    bucket.save()


def checked_title(text: str) -> str:
    if not text.strip():
        raise ValidationError("A bucket needs a title.")
    return Bucket.tidy(storable(text))


def _checked_link(text: str) -> str:
    """An empty address removes the link."""
    if (url := text.strip()) and not LINK.fullmatch(url):
        raise ValidationError("The link must be an http or https address.")
    if len(url) > LONGEST_LINK:
        raise ValidationError(f"A link has at most {LONGEST_LINK} characters.")
    return storable(url)


def _checked_status(bucket: Bucket, status: str, fixed_in: int | None) -> dict[str, Any]:
    """A fix is by default in the version after the newest that shows the fault."""
    if status not in Bucket.Status.values:
        raise ValidationError(f"A status is one of {', '.join(Bucket.Status.values)}.")
    if status != Bucket.Status.FIXED:
        if fixed_in is not None:
            raise ValidationError(f"To say that it is fixed in LLVM {fixed_in}, set the status to fixed as well.")
        return {"status": status, "fixed_in": None}
    newest = max((row.major for row in affected([bucket.pk])[bucket.pk]), default=0)
    if fixed_in is not None and not newest < fixed_in < 1000:
        raise ValidationError(f"It still fails in LLVM {newest}, so the fix is in {newest + 1} or later.")
    return {"status": status, "fixed_in": fixed_in or (newest + 1 if newest else None)}


def reopens(bucket: Bucket, failing: Implementation) -> bool:
    """The versions that a fixed bucket was seen in go on failing. That is no news.

    But a fix lands on a branch that bears the number of the newest of them, so a later build of that should have it.
    """
    if bucket.status != Bucket.Status.FIXED or not failing.is_newest:
        return False
    is_later = not (bucket.fixed_at and failing.first_seen and failing.first_seen < bucket.fixed_at)
    should_have_fix = is_later and failing.number > 1 and not failing.is_release
    return failing.major + should_have_fix >= (bucket.fixed_in or 0)


def reopen(bucket: Bucket, why: str) -> None:
    write(bucket, {"status": Bucket.Status.OPEN, "fixed_in": None})
    add_note(bucket, f"Reopened: {why}.")


def add_note(bucket: Bucket, text: str, author: str = "") -> Note:
    return bucket.notes.create(text=_checked_note(text), author=storable(author))


@transaction.atomic
def rewrite_note(note: Note, text: str, author: str = "") -> None:
    _record_on(note, Edit.Kind.NOTE_EDITED, author)
    note.text, note.edited_at = _checked_note(text), timezone.now()
    note.save()


@transaction.atomic
def delete_note(note: Note, author: str = "") -> None:
    """The history does not keep its text, which may be why it had to go."""
    _record_on(note, Edit.Kind.NOTE_DELETED, author)
    note.delete()


def _record_on(note: Note, kind: Edit.Kind, author: str) -> None:
    if not note.is_open_to(author):
        raise PermissionDenied(f"Only {note.author} can change this note.")
    note.bucket.edits.create(kind=kind, author=author)


def _checked_note(text: str) -> str:
    if not text.strip():
        raise ValidationError("The note is empty.")
    return storable(text.strip().replace("\r\n", "\n"))
