"""A bucket's page is one form, so that any of its buttons saves all that has been typed.

Beside each field goes a `was_` field with what the page showed. Only what differs from that is a change.
"""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict

from triage.cases import buckets
from triage.cases.models import Bucket, Note

WAS = "was_"
FIELDS: dict[str, forms.Field] = {
    "title": forms.CharField(required=False),
    "status": forms.CharField(required=False),
    "fixed_in": forms.IntegerField(required=False, error_messages={"invalid": "A version is a number, such as 23."}),
    "upstream_url": forms.CharField(required=False),
}
NUMBER = forms.IntegerField(min_value=1, max_value=2**62)


def act(request: HttpRequest, asked: Bucket) -> Bucket:
    """Gives the bucket to show next. Raises ValidationError: call it in a transaction."""
    sent, author, bucket = request.POST, request.user.get_username(), asked.heir
    wanted, seen = _description(sent), _description(sent, WAS)
    if bucket != asked and wanted != seen:
        raise buckets.Conflict(f"Meanwhile bucket {asked.pk} was merged into this one. Save again to change this one.")
    buckets.describe(bucket, wanted, author, seen=seen)
    _save_notes({name: sent.get(name, "") for name in sent}, bucket, author)

    if "unmerge" in sent:
        parted = next((each for each in bucket.family()[1:] if str(each.pk) == sent["unmerge"]), None)
        if parted is None:
            raise ValidationError("That merge has been undone already.")
        buckets.unmerge(parted, author)
        return parted
    if sent.get("action") == "merge":
        target = _numbered(sent.get("into", ""))
        buckets.merge(bucket, target, author)
        return target.heir
    if sent.get("action") == "split":
        fault_ids = [NUMBER.clean(number) for number in sent.getlist("fault")]
        return buckets.split(bucket, fault_ids, sent.get("new_title", ""), author)
    if sent.get("into") or sent.get("new_title") or "fault" in sent:
        messages.info(request, "Saved. Nothing was merged or split off: each of those has a button of its own.")
    return bucket


def shown(request: HttpRequest, bucket: Bucket, notes: list[Note], *, is_conflict: bool) -> dict[str, Any]:
    """The value of each field: what is stored, unless the visitor has changed it in a form that was refused.

    Who has been told of a conflict has seen what is stored, so their next Save replaces it.
    """
    stored = {name: getattr(bucket, name) or "" for name in FIELDS} | {f"note_{note.pk}": note.text for note in notes}
    values = request.POST.dict() | stored | {WAS + name: value for name, value in stored.items()}
    for name in stored:
        if name in request.POST and request.POST[name] != request.POST.get(WAS + name):
            values[name] = request.POST[name]
            if not is_conflict:
                values[WAS + name] = request.POST.get(WAS + name, stored[name])
    return values


def _description(sent: QueryDict, prefix: str = "") -> dict[str, Any]:
    return {name: field.clean(sent[prefix + name]) for name, field in FIELDS.items() if prefix + name in sent}


def _save_notes(sent: dict[str, str], bucket: Bucket, author: str) -> None:
    notes = {f"note_{note.pk}": note for note in Note.objects.filter(bucket__in=bucket.family())}
    doomed = f"note_{sent.get('delete_note')}"
    for name, text in sent.items():
        was = sent.get(WAS + name, "")
        if not name.startswith("note_") or text == was or name == doomed:
            continue
        if name not in notes:  # deleted meanwhile
            buckets.add_note(bucket, text, author)
        elif notes[name].text.split() not in (was.split(), text.split()):
            raise buckets.Conflict("Meanwhile someone has edited that note. Save again to replace their words.")
        else:
            buckets.rewrite_note(notes[name], text, author)
    if doomed in notes:
        buckets.delete_note(notes[doomed], author)
    if sent.get("note", "").strip():
        buckets.add_note(bucket, sent["note"], author)


def _numbered(text: str) -> Bucket:
    number = text.strip().removeprefix("#")
    target = Bucket.with_merged.filter(pk=int(number)).first() if number.isdecimal() and len(number) < 18 else None
    if target is None:
        raise ValidationError("There is no bucket with that number.")
    return target
