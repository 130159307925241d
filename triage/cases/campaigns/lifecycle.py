"""Starts, stops and resumes campaigns, and keeps their accounts.

A running campaign always has one waiting `Slice`: whoever claims it takes the next seeds and leaves a new one. So it
spreads over however many workers are idle, and holds none of them for more than a few seconds. A slice's seeds are
counted in the transaction that ends it, so each is counted once, whatever is stopped or killed.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.db.models.functions import Coalesce
from django.utils import timezone

from triage.cases.history import toolchains
from triage.cases.models import Campaign, Implementation, Priority, Slice, Worker
from triage.cases.models.campaign import CPP
from triage.cases.work import doorbell, queue
from triage.generate import Feature, Variant, available, cpp

SLICE_SEEDS = 10
CPP_SLICE_SEEDS = 1  # it takes four compilations
DEFAULT_MINUTES = 10
LONGEST_MINUTES = 366 * 24 * 60
LARGEST_SEED = 10**15
# A longer silence than this, in seconds, means that no worker was there. It does not count as hunting time.
LONGEST_SILENCE = 60


def default_implementations(*, for_cpp: bool = False) -> list[Implementation]:
    """The newest release, or else llvmlite; and the splitter. For C++, the newest release that has a clang."""
    columns = toolchains.columns()
    if for_cpp:
        return [row for row in columns if row.is_release and has_clang(row)][-1:]
    llvm = [row for row in columns if row.is_release] or [row for row in columns if row.traits.has_assertions]
    return [row for row in columns if row.traits.is_ours] + llvm[-1:]


def has_clang(row: Implementation) -> bool:
    """A toolchain that only a worker has is taken to have one."""
    without = [each.name for each in toolchains.registry().toolchains() if each.compiler is None]
    return row.traits.is_toolchain and row.name not in without


def start(
    implementations: Collection[Implementation],
    variants: Collection[str] = (Variant.SWITCH,),
    *,
    minutes: float | None = None,
    first_seed: int | None = None,
    last_seed: int | None = None,
    until_stopped: bool = False,
) -> Campaign:
    """By default it runs for ten minutes, on seeds that no earlier campaign has had. Raises ValidationError."""
    if CPP in variants:
        _check_for_cpp(implementations, variants)
    if not implementations:
        raise ValidationError("Choose at least one implementation.")
    if removed := [row.name for row in implementations if not row.active]:
        raise ValidationError(f"{removed[0]} has been removed, so nothing can run on it.")
    if not variants:
        raise ValidationError("Choose at least one kind of program.")
    if until_stopped and (minutes is not None or last_seed is not None):
        raise ValidationError("A campaign that runs until it is stopped has no time limit and no last seed.")
    if minutes is not None and not 0 < minutes <= LONGEST_MINUTES:
        raise ValidationError("The time must be more than zero and at most a year.")
    if not all(0 <= seed <= LARGEST_SEED for seed in (first_seed, last_seed) if seed is not None):
        raise ValidationError(f"A seed is a number from 0 to {LARGEST_SEED}.")

    if first_seed is None:
        first_seed = _first_fresh_seed() if last_seed is None else 0
    if last_seed is not None and last_seed < first_seed:
        raise ValidationError("The last seed comes before the first.")
    if minutes is None and last_seed is None and not until_stopped:
        minutes = DEFAULT_MINUTES

    with transaction.atomic():
        campaign = Campaign.objects.create(
            variants=[variant for variant in (*Variant, CPP) if variant in variants],
            first_seed=first_seed,
            next_seed=first_seed,
            last_seed=last_seed,
            time_limit=minutes and minutes * 60,
        )
        campaign.implementations.set(implementations)
        _offer_slice(campaign)
    return campaign


def _check_for_cpp(implementations: Collection[Implementation], variants: Collection[str]) -> None:
    if set(variants) != {CPP}:
        raise ValidationError("A campaign tries either C++ or IR. Start one for each.")
    if not any(map(has_clang, implementations)):
        raise ValidationError(
            "A hunt in C++ needs a toolchain with a clang. To get one: corotriage toolchains install --clang VERSION"
        )
    if lacking := [row.name for row in implementations if not has_clang(row)]:
        raise ValidationError(f"{lacking[0]} has no clang, so it cannot hunt in C++.")


def stop(campaign: Campaign) -> None:
    """The seeds that were being tried stay with their slices. What has been found is still run and reduced."""
    with locked(campaign.pk) as current:
        if current.status == Campaign.Status.RUNNING:
            current.status, current.counted_until = Campaign.Status.STOPPED, None
            queue.cancel(current.slices.all())
    campaign.refresh_from_db()


def resume(campaign: Campaign) -> None:
    with locked(campaign.pk) as current:
        if current.status == Campaign.Status.STOPPED:
            current.status = Campaign.Status.RUNNING
            queue.requeue(current.slices.all())
    campaign.refresh_from_db()


class Coverage(NamedTuple):
    feature: Feature | cpp.Feature
    tried: int
    failed: int


def coverage(campaign: Campaign) -> list[Coverage]:
    """For each feature that its programs can have, how many had it and how many of those failed."""
    if campaign.is_of_cpp:
        return [Coverage(each, *campaign.features.get(each, (0, 0))[:2]) for each in cpp.Feature]
    possible = {feature for variant in campaign.variants for feature in available(Variant(variant))}
    return [Coverage(each, *campaign.features.get(each, (0, 0))) for each in Feature if each in possible]


def obstacle(campaign: Campaign) -> str:
    """Why a running campaign is getting nowhere, in words; empty if nothing is in its way."""
    if campaign.status != Campaign.Status.RUNNING:
        return ""
    if failing := campaign.slices.exclude(error="").first():
        return queue.retry_notice(failing.error)
    wanted = campaign.columns
    if any(all(map(worker.can_run, wanted)) for worker in Worker.objects.alive()):
        return ""
    return f"No running worker has {' and '.join(row.name for row in wanted)}. The campaign goes on when one does."


def take_seeds(claimed: Slice) -> range:
    """The seeds of a slice that this worker has claimed."""
    first, count = claimed.first_seed, claimed.count
    if first is None:
        with locked(claimed.campaign_id) as campaign:
            _count_time(campaign)
            first = campaign.next_seed
            most = CPP_SLICE_SEEDS if campaign.is_of_cpp else SLICE_SEEDS
            left = most if campaign.last_seed is None else campaign.last_seed + 1 - first
            count = 0 if campaign.is_spent else min(left, most)
            queue.update(claimed, first_seed=first, count=count)
            campaign.next_seed += count
            if not campaign.is_spent:
                _offer_slice(campaign)
    return range(first, first + count)


def end_slice(campaign: Campaign, claimed: Slice) -> None:
    """Call it with the campaign locked, in the transaction that counts the slice's programs."""
    queue.finish(claimed)
    claimed.delete()
    _count_time(campaign)
    if not campaign.slices.exists():
        campaign.status = Campaign.Status.FINISHED


def _count_time(campaign: Campaign) -> None:
    now = timezone.now()
    silence = (now - (campaign.counted_until or now)).total_seconds()
    campaign.seconds += min(max(silence, 0), LONGEST_SILENCE)
    campaign.counted_until = now


@contextmanager
def locked(campaign_id: int) -> Iterator[Campaign]:
    """The campaign as it is now, which no one else can change until the block has ended and it is saved."""
    with transaction.atomic():
        campaign = Campaign.objects.select_for_update(no_key=True).get(pk=campaign_id)
        yield campaign
        campaign.save()


def _first_fresh_seed() -> int:
    """A campaign that runs against the clock may yet take any number of seeds, so leave it room."""
    highest: int | None = Campaign.objects.aggregate(seed=Max(Coalesce("last_seed", "next_seed")))["seed"]
    return 0 if highest is None else (highest // 1_000_000 + 1) * 1_000_000


def _offer_slice(campaign: Campaign) -> None:
    Slice.objects.create(campaign=campaign, priority=Priority.CAMPAIGN)
    doorbell.ring()
