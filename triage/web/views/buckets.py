"""Buckets: the list, one bucket, and what people do to it."""

from http import HTTPStatus

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_safe

from triage.cases import buckets
from triage.cases.models import Bucket, Signature
from triage.web import verdict
from triage.web.views.matrix import CASES_PER_PAGE, table

BUCKETS_PER_PAGE = 50
MERGE_SUGGESTIONS = 200
SIGNATURES_SHOWN = 50


class Search(forms.Form):
    q = forms.CharField(required=False)
    status = forms.ChoiceField(required=False, choices=Bucket.Status.choices)


@require_safe
def bucket_list(request: HttpRequest) -> HttpResponse:
    """The bucket with the most cases comes first."""
    search = Search(request.GET)
    search.is_valid()
    chosen = Bucket.objects.all()
    if status := search.cleaned_data.get("status"):
        chosen = chosen.filter(status=status)
    if text := search.cleaned_data.get("q"):
        signed = Signature.objects.filter(text__icontains=text).values("bucket")
        chosen = chosen.filter(Q(title__icontains=text) | Q(upstream_url__icontains=text) | Q(pk__in=signed))

    counts = buckets.case_counts()
    ids = sorted(chosen.values_list("pk", flat=True), key=lambda pk: (-counts.get(pk, 0), -pk))
    page = Paginator(ids, BUCKETS_PER_PAGE).get_page(request.GET.get("page"))
    shown, affected = Bucket.objects.in_bulk(list(page)), buckets.affected(list(page))
    rows = [(shown[pk], counts.get(pk, 0), verdict.names(map(str, affected[pk]))) for pk in page if pk in shown]
    context = {"page": page, "rows": rows, "search": search, "statuses": Bucket.Status.choices}
    return render(request, "buckets/list.html", context)


class Description(forms.Form):
    title = forms.CharField()
    status = forms.ChoiceField(choices=Bucket.Status.choices)
    fixed_in = forms.IntegerField(required=False, error_messages={"invalid": "A version is a number, such as 23."})
    upstream_url = forms.CharField(required=False)


def _describe(request: HttpRequest, bucket: Bucket) -> Bucket:
    form = Description(request.POST)
    if not form.is_valid():
        raise ValidationError([f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()])
    buckets.rename(bucket, form.cleaned_data["title"])
    buckets.link_upstream(bucket, form.cleaned_data["upstream_url"])
    buckets.set_status(bucket, form.cleaned_data["status"], form.cleaned_data["fixed_in"])
    return bucket


def _note(request: HttpRequest, bucket: Bucket) -> Bucket:
    buckets.add_note(bucket, request.POST.get("note", ""), request.user.get_username())
    return bucket


def _merge(request: HttpRequest, bucket: Bucket) -> Bucket:
    number = forms.IntegerField().clean(request.POST.get("into", "").strip().removeprefix("#"))
    target = Bucket.objects.filter(pk=number).first()
    if target is None:
        raise ValidationError("There is no bucket with that number.")
    buckets.merge(bucket, target)
    return target


def _split(request: HttpRequest, bucket: Bucket) -> Bucket:
    fault_ids = [
        forms.IntegerField(min_value=1, max_value=2**62).clean(number) for number in request.POST.getlist("fault")
    ]
    return buckets.split(bucket, fault_ids, request.POST.get("new_title", ""))


# Each raises ValidationError, or gives the bucket to show next.
ACTIONS = {"describe": _describe, "note": _note, "merge": _merge, "split": _split}


@require_http_methods(["GET", "HEAD", "POST"])
def bucket_page(request: HttpRequest, pk: int) -> HttpResponse:
    bucket = get_object_or_404(Bucket, pk=pk)
    problems = []
    if request.method == "POST":
        action = ACTIONS.get(request.POST.get("action", ""))
        if action is None:
            raise BadRequest("it names no action")
        try:
            with transaction.atomic():
                return redirect(action(request, bucket))
        except ValidationError as error:
            problems = error.messages
            bucket.refresh_from_db()

    faults = buckets.live_faults().filter(bucket=bucket).select_related("case", "signature").order_by("-case", "id")
    page = Paginator(faults, CASES_PER_PAGE).get_page(request.GET.get("page"))
    cases = table([fault.case for fault in page])
    stored = {name: getattr(bucket, name) for name in Description.base_fields}
    context = {
        "bucket": bucket,
        "problems": problems,
        "typed": {**stored, **request.POST.dict()},
        "ticked": request.POST.getlist("fault"),
        "statuses": Bucket.Status.choices,
        "affected": verdict.names(map(str, buckets.affected([pk])[pk])),
        "signatures": bucket.signatures.order_by("id")[:SIGNATURES_SHOWN],
        "others": Bucket.objects.exclude(pk=pk).order_by("-id").values_list("pk", "title")[:MERGE_SUGGESTIONS],
        "page": page,
        "table": cases,
        "rows": [(fault, runs) for fault, (_, runs) in zip(page, cases.rows, strict=True)],
    }
    status = HTTPStatus.UNPROCESSABLE_ENTITY if problems else HTTPStatus.OK
    return render(request, "buckets/bucket.html", context, status=status)


urlpatterns = [
    path("buckets/", bucket_list, name="buckets"),
    path("buckets/<int:pk>/", bucket_page, name="bucket"),
]
