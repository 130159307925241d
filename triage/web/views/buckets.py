"""Buckets: the list, one bucket, and what people do to it."""

from http import HTTPStatus

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_safe

from triage.cases import buckets
from triage.cases.models import Bucket, Edit, Note
from triage.web import bucket_form, verdict
from triage.web.resending import once
from triage.web.views.matrix import CASES_PER_PAGE, table

BUCKETS_PER_PAGE = 50
MERGE_SUGGESTIONS = 200
SIGNATURES_SHOWN = 50
EDITS_SHOWN = 200


class Search(forms.Form):
    q = forms.CharField(required=False)
    status = forms.ChoiceField(required=False, choices=Bucket.Status.choices)


@require_safe
def bucket_list(request: HttpRequest) -> HttpResponse:
    """The bucket with the most cases comes first."""
    search = Search(request.GET)
    search.is_valid()
    text = search.cleaned_data.get("q")
    chosen = buckets.matching(text) if text else Bucket.objects.all()
    if status := search.cleaned_data.get("status"):
        chosen = chosen.filter(status=status)

    counts = buckets.case_counts()
    ids = sorted(chosen.values_list("pk", flat=True), key=lambda pk: (-counts.get(pk, 0), -pk))
    page = Paginator(ids, BUCKETS_PER_PAGE).get_page(request.GET.get("page"))
    shown, affected = Bucket.objects.in_bulk(list(page)), buckets.affected(list(page))
    rows = [(shown[pk], counts.get(pk, 0), verdict.names(affected[pk])) for pk in page if pk in shown]
    context = {"page": page, "rows": rows, "search": search, "statuses": Bucket.Status.choices}
    return render(request, "buckets/list.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def bucket_page(request: HttpRequest, pk: int) -> HttpResponse:
    asked = get_object_or_404(Bucket.with_merged, pk=pk)
    bucket = asked.heir
    if request.method != "POST":
        if bucket != asked:
            messages.info(request, f"Bucket {pk}, “{asked.title}”, has been merged into this one.")
            return redirect(bucket)
        return _page(request, bucket)
    try:
        return once(request, lambda: redirect(bucket_form.act(request, asked)))
    except ValidationError as error:
        bucket.refresh_from_db()
        return _page(request, bucket, error)


def _page(request: HttpRequest, bucket: Bucket, error: ValidationError | None = None) -> HttpResponse:
    faults = buckets.live_faults().filter(bucket=bucket).select_related("case", "signature").order_by("-case", "id")
    page = Paginator(faults, CASES_PER_PAGE).get_page(request.GET.get("page"))
    cases = table([fault.case for fault in page])
    family = bucket.family()
    notes = list(Note.objects.filter(bucket__in=family))
    typed = bucket_form.shown(request, bucket, notes, is_conflict=isinstance(error, buckets.Conflict))
    name = request.user.get_username()
    context = {
        "bucket": bucket,
        "problems": error.messages if error else [],
        "typed": typed,
        "ticked": request.POST.getlist("fault"),
        "statuses": Bucket.Status.choices,
        "affected": verdict.names(buckets.affected([bucket.pk])[bucket.pk]),
        "signatures": bucket.signatures.order_by("id")[:SIGNATURES_SHOWN],
        "is_mixed": len({fault.signature_id for fault in page}) > 1,
        "notes": [
            (note, note.is_open_to(name), typed[f"note_{note.pk}"], typed[f"was_note_{note.pk}"]) for note in notes
        ],
        "merged": family[1:],
        "edits": Edit.objects.filter(bucket__in=family).select_related("other")[:EDITS_SHOWN],
        "others": Bucket.objects.exclude(pk=bucket.pk).order_by("-id").values_list("pk", "title")[:MERGE_SUGGESTIONS],
        "page": page,
        "table": cases,
        "rows": [(fault, runs) for fault, (_, runs) in zip(page, cases.rows, strict=True)],
    }
    status = HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK
    return render(request, "buckets/bucket.html", context, status=status)


urlpatterns = [
    path("buckets/", bucket_list, name="buckets"),
    path("buckets/<int:pk>/", bucket_page, name="bucket"),
]
