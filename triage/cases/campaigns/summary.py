"""A campaign as JSON, for the command and the API."""

from typing import Any

from triage.cases.models import Campaign

from . import discoveries, lifecycle


def describe(campaign: Campaign) -> dict[str, Any]:
    return describe_all([campaign])[0]


def describe_all(campaigns: list[Campaign]) -> list[dict[str, Any]]:
    found = discoveries.statuses(*campaigns)
    return [_described(campaign, found) for campaign in campaigns]


def _described(campaign: Campaign, found: list[discoveries.DiscoveryStatus]) -> dict[str, Any]:
    return {
        "id": campaign.pk,
        "url": campaign.get_absolute_url(),
        **{name: getattr(campaign, name) for name in ("status", "tried", "failed", "undecided", "seconds", "rate")},
        "programs": campaign.variants,
        "features": {
            each.feature: {"tried": each.tried, "failed": each.failed} for each in lifecycle.coverage(campaign)
        },
        "finds": [
            {
                "signature": each.discovery.in_words,
                "programs": each.programs,
                "implementation": each.discovery.implementation.name,
                "command": each.discovery.command,
                "flags": str(each.discovery.case.clang_flags) if each.discovery.case else "",
                "seconds": each.discovery.seconds,
                "case": each.discovery.case_id,
                "reduced_case": each.case.pk if each.case and each.case != each.discovery.case else None,
                "bucket": each.bucket.pk if each.bucket else None,
                "timeline": each.case.timeline if each.case else "",
                "done": each.done,
            }
            for each in found
            if each.discovery.campaign_id == campaign.pk
        ],
    }
