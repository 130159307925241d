"""Tries one slice of a campaign's seeds, and keeps what is new."""

from typing import TYPE_CHECKING

from django.db.models import QuerySet

from triage.cases.history import toolchains
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Campaign, Implementation, Slice
from triage.cases.storage.storable import storable
from triage.cases.work import queue
from triage.sandbox.errors import InfrastructureError

if TYPE_CHECKING:
    from triage.cases.campaigns.trials import SeedResult


def doable(capabilities: Capabilities) -> QuerySet[Slice]:
    lacking = Implementation.objects.exclude(pk__in=capabilities.implementations)
    return Slice.objects.exclude(campaign__implementations__in=lacking)


def perform(claimed: Slice, capabilities: Capabilities) -> None:
    from triage.cases.campaigns import discoveries, lifecycle
    from triage.cases.campaigns.trials import Hunter

    seeds = lifecycle.take_seeds(claimed)
    campaign = claimed.campaign
    implementations = campaign.columns
    if lacking := [row.name for row in implementations if row.pk not in capabilities.implementations]:
        raise InfrastructureError(f"{lacking[0]} has changed since the worker last looked")
    releases = [row for row in toolchains.columns() if row.is_release and row.pk in capabilities.implementations]
    hunter = Hunter(capabilities, campaign, implementations, releases)

    trials = []
    for seed in seeds:
        trials.append(hunter.try_seed(seed))
        queue.update(claimed)  # raises once the campaign has been stopped

    with lifecycle.locked(campaign.pk) as campaign:
        lifecycle.end_slice(campaign, claimed)
        for trial in trials:
            _count(campaign, trial)
            for failure in trial.failures:
                if failure.is_dated:
                    discoveries.keep_if_new(campaign, trial.program, failure)


def _count(campaign: Campaign, trial: "SeedResult") -> None:
    has_failed = bool(trial.failures)
    campaign.tried += 1
    campaign.failed += has_failed
    campaign.undecided += trial.is_undecided
    keys = {storable(failure.signature.key) for failure in trial.failures}
    for key in keys:
        campaign.hits[key] = campaign.hits.get(key, 0) + 1
    # A fault is worth less each time, or the hunt would end up finding nothing else.
    worth = [sum(1 / campaign.hits[key] ** 2 for key in keys)] if campaign.is_of_cpp else []
    for feature in trial.program.features:
        added = (1, int(has_failed), *worth)
        counts = campaign.features.get(feature, [0] * len(added))
        campaign.features[feature] = [count + more for count, more in zip(counts, added, strict=True)]
