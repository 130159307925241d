"""Campaigns: the list with the form that starts one, and the page that follows it."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from triage.cases.campaigns import discoveries, lifecycle
from triage.cases.history import toolchains
from triage.cases.models import Campaign
from triage.cases.models.campaign import CPP
from triage.generate import Variant
from triage.web import live, verdict
from triage.web.resending import once

CAMPAIGNS_PER_PAGE = 50
IR_LABELS: dict[str, str] = {
    Variant.SWITCH: "switch ABI",
    Variant.RETCON: "retcon ABI",
    Variant.ASYNC: "async ABI",
    Variant.FUNCLETS: "Windows funclets",
}
VARIANT_LABELS = IR_LABELS | {CPP: "C++"}


class NewCampaign(forms.Form):
    """It only reads the fields. What makes a campaign possible, `lifecycle.start` says."""

    implementations = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    variants = forms.MultipleChoiceField(
        label="Programs", choices=IR_LABELS.items(), required=False, widget=forms.CheckboxSelectMultiple
    )
    minutes = forms.FloatField(required=False)
    until_stopped = forms.BooleanField(required=False)
    first_seed = forms.IntegerField(required=False)
    last_seed = forms.IntegerField(required=False)

    def __init__(self, data: Any, *, is_of_cpp: bool) -> None:
        initial = {
            "implementations": [row.name for row in lifecycle.default_implementations(for_cpp=is_of_cpp)],
            "variants": [Variant.SWITCH],
            "minutes": lifecycle.DEFAULT_MINUTES,
        }
        super().__init__(data, initial=initial, label_suffix="")
        self.is_of_cpp = is_of_cpp
        self.rows = {row.name: row for row in toolchains.columns() if not is_of_cpp or lifecycle.has_clang(row)}
        field = self.fields["implementations"]
        assert isinstance(field, forms.MultipleChoiceField)
        field.choices = [(name, name) for name in self.rows]

    def start(self) -> Campaign:
        if not self.is_valid():
            raise ValidationError([f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items()])
        bounds = dict(self.cleaned_data)
        chosen = [self.rows[name] for name in bounds.pop("implementations")]
        variants = bounds.pop("variants")
        if bounds["until_stopped"]:
            bounds["minutes"] = None  # the field is filled in from the start
        return lifecycle.start(chosen, [CPP] if self.is_of_cpp else variants, **bounds)


@require_http_methods(["GET", "HEAD", "POST"])
def campaign_list(request: HttpRequest) -> HttpResponse:
    form = NewCampaign(request.POST if request.method == "POST" else None, is_of_cpp=CPP in request.GET)
    problems = []
    if form.is_bound:
        try:
            return once(request, lambda: redirect(form.start()))
        except ValidationError as error:
            problems = error.messages

    newest_first = Campaign.objects.annotate(find_count=Count("discoveries")).prefetch_related("implementations")
    page = Paginator(newest_first.order_by("-id"), CAMPAIGNS_PER_PAGE).get_page(request.GET.get("page"))
    status = HTTPStatus.UNPROCESSABLE_ENTITY if problems else HTTPStatus.OK
    return render(request, "campaigns/list.html", {"form": form, "problems": problems, "page": page}, status=status)


@require_safe
def campaign_page(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = get_object_or_404(Campaign.objects.prefetch_related("implementations"), pk=pk)
    found = discoveries.statuses(campaign)
    obstacle = lifecycle.obstacle(campaign)
    progress = [(each.case and (each.case.pk, each.case.timeline), each.done) for each in found]
    state = live.state_of([], campaign.status, campaign.tried, obstacle, progress)
    if unchanged := live.if_unchanged(request, state):
        return unchanged

    coverage = lifecycle.coverage(campaign)
    context = {
        "campaign": campaign,
        "implementations": verdict.names(campaign.columns),
        "variants": [VARIANT_LABELS[variant] for variant in campaign.variants],
        "findings": found,
        "signatures": len({each.discovery.signature for each in found}),
        "coverage": coverage,
        "covered": sum(bool(each.tried) for each in coverage),
        "obstacle": obstacle,
        "state": state,
        "is_live": campaign.status == Campaign.Status.RUNNING or not all(each.done for each in found),
    }
    return render(request, "campaigns/campaign.html", context)


@require_POST
def steer(request: HttpRequest, pk: int, action: Callable[[Campaign], None]) -> HttpResponse:
    campaign = get_object_or_404(Campaign, pk=pk)
    action(campaign)
    return redirect(campaign)


urlpatterns = [
    path("hunt/", campaign_list, name="campaigns"),
    path("hunt/<int:pk>/", campaign_page, name="campaign"),
    path("hunt/<int:pk>/stop/", steer, {"action": lifecycle.stop}, name="campaign-stop"),
    path("hunt/<int:pk>/resume/", steer, {"action": lifecycle.resume}, name="campaign-resume"),
]
