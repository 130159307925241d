"""Campaigns: start, follow, stop and resume."""

from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from triage.cases.campaigns import lifecycle, summary
from triage.cases.history import toolchains
from triage.cases.models import Campaign
from triage.cases.models.campaign import CPP
from triage.web.api.shapes import ERRORS, Page, Paging

router = Router(tags=["Campaigns"])

Kind = Literal["switch", "retcon", "async", "funclets", "cpp"]


class NewCampaign(Schema):
    programs: list[Kind] = Field(["switch"], description="`cpp` stands alone.")
    implementations: list[str] = Field([], description="Default: the newest release, and for IR the splitter.")
    minutes: float | None = Field(None, description="Default: 10, unless there is a last seed.")
    until_stopped: bool = False
    first_seed: int | None = None
    last_seed: int | None = None


class FeatureCounts(Schema):
    tried: int
    failed: int


class Find(Schema):
    signature: str
    programs: int = Field(description="That had this signature.")
    implementation: str
    command: str = Field(description="Prints the program.")
    flags: str = Field(description="For C++, those that it fails with.")
    seconds: float = Field(description="Into the campaign.")
    case: int | None
    reduced_case: int | None
    bucket: int | None
    timeline: str
    done: bool


class CampaignSummary(Schema):
    id: int
    url: str
    status: Literal["running", "stopped", "finished"]
    programs: list[Kind]
    tried: int
    failed: int
    undecided: int
    seconds: float
    rate: float = Field(description="Programs a second.")
    features: dict[str, FeatureCounts]
    finds: list[Find]


@router.post("/campaigns", response={200: CampaignSummary, **ERRORS})
def start_campaign(request: HttpRequest, wanted: NewCampaign) -> dict[str, Any]:
    chosen = [toolchains.named(name) for name in wanted.implementations]
    chosen = chosen or lifecycle.default_implementations(for_cpp=CPP in wanted.programs)
    bounds = wanted.model_dump(exclude={"programs", "implementations"})
    return summary.describe(lifecycle.start(chosen, wanted.programs, **bounds))


@router.get("/campaigns", response={200: Page[CampaignSummary], **ERRORS})
def list_campaigns(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Newest first."""
    return paging.cut(Campaign.objects.order_by("-id"), summary.describe_all)


@router.get("/campaigns/{int:campaign_id}", response={200: CampaignSummary, **ERRORS})
def get_campaign(request: HttpRequest, campaign_id: int) -> dict[str, Any]:
    return summary.describe(get_object_or_404(Campaign, pk=campaign_id))


@router.post("/campaigns/{int:campaign_id}/stop", response={200: CampaignSummary, **ERRORS})
def stop_campaign(request: HttpRequest, campaign_id: int) -> dict[str, Any]:
    """What it has found is still run and reduced."""
    campaign = get_object_or_404(Campaign, pk=campaign_id)
    lifecycle.stop(campaign)
    return summary.describe(campaign)


@router.post("/campaigns/{int:campaign_id}/resume", response={200: CampaignSummary, **ERRORS})
def resume_campaign(request: HttpRequest, campaign_id: int) -> dict[str, Any]:
    campaign = get_object_or_404(Campaign, pk=campaign_id)
    lifecycle.resume(campaign)
    return summary.describe(campaign)
