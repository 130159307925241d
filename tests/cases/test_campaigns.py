from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from tests.generate.seeds import DOMINANCE, seed_that_breaks_dominance, seed_that_shows_the_lifetime_regression
from triage.cases.campaigns import discoveries, lifecycle
from triage.cases.campaigns.trials import DatedFailure
from triage.cases.history import toolchains
from triage.cases.models import Campaign, Case, Run, Slice, State
from triage.cases.storage import deletion
from triage.cases.work import queue
from triage.generate import Variant, generate
from triage.running.results import Signature


@pytest.fixture
def start(store, monkeypatch):
    """Starts a campaign whose slices hold two seeds."""
    monkeypatch.setattr(lifecycle, "SLICE_SEEDS", 2)

    def start(on="splitter", variants=(Variant.SWITCH,), **bounds):
        return lifecycle.start([toolchains.named(on)], variants, **bounds)

    return start


def claim(store):
    waiting = queue.due(Slice.objects.all()).first()
    assert queue.claim(waiting, store.worker.presence.id)
    return waiting


def work_slices(store, campaign):
    while waiting := queue.due(Slice.objects.all()).first():
        store.worker.attempt(waiting)
        assert not waiting.error
    campaign.refresh_from_db()


def test_a_seed_range_is_tried_once_and_what_passes_is_not_kept(store, start):
    campaign = start(variants=list(Variant), first_seed=3, last_seed=7)
    store.work()
    campaign.refresh_from_db()
    assert (campaign.status, campaign.tried, campaign.failed, campaign.undecided) == ("finished", 5, 0, 0)
    assert not Case.objects.exists() and not Slice.objects.exists()

    programs = [generate(seed, list(Variant)[seed % 4]) for seed in range(3, 8)]
    for feature, tried, failed in lifecycle.coverage(campaign):
        assert (tried, failed) == (sum(feature in program.features for program in programs), 0)


def test_a_new_fault_is_kept_reduced_bucketed_and_run_on_every_version(store, start):
    seed = seed_that_breaks_dominance()
    campaign = start("opt-22", first_seed=seed, last_seed=seed)
    store.work()
    campaign.refresh_from_db()

    (found,) = discoveries.statuses(campaign)
    assert (found.done, found.programs, found.discovery.is_new, DOMINANCE in found.bucket.title) == (
        True,
        1,
        True,
        True,
    )
    assert found.discovery.case.input.text == generate(seed).text
    assert found.case.parent == found.discovery.case
    assert found.case.input.lines < found.discovery.case.input.lines / 2
    assert found.case.timeline == "always broken (15\N{EN DASH}22)"
    assert found.case.runs.count() == len(toolchains.columns())

    deletion.delete_case(found.discovery.case)
    (left,) = discoveries.statuses(campaign)
    assert (left.discovery.case, left.case, left.bucket) == (None, found.case, found.bucket)
    deletion.delete_case(found.case)
    (left,) = discoveries.statuses(campaign)
    assert (left.case, left.fault, left.done) == (None, DOMINANCE, True)


def test_one_signature_is_kept_once_for_each_implementation_and_history(store, start):
    campaign = start("opt-22")
    failures = [("opt-22", None), ("opt-22", None), ("opt-22", 18), ("opt-22", 18), ("splitter", None)]
    for seed, (name, last_good) in enumerate(failures):
        failure = DatedFailure(toolchains.named(name), Signature("miscompile", "x"), True, last_good)
        discoveries.keep_if_new(campaign, generate(seed), failure)
    assert [find.command for find in campaign.discoveries.all()] == [generate(seed).command for seed in (0, 2, 4)]


def test_a_regression_is_dated_by_the_newest_release_that_gets_it_right(store, start):
    seed = seed_that_shows_the_lifetime_regression()
    campaign = start("opt-22", first_seed=seed, last_seed=seed)
    work_slices(store, campaign)
    assert campaign.discoveries.get().last_good == 18


def test_stopping_and_resuming_loses_no_seed_and_repeats_none(store, start):
    campaign = start(first_seed=0, last_seed=4)
    interrupted = claim(store)
    assert lifecycle.take_seeds(interrupted) == range(2)

    lifecycle.stop(campaign)
    with pytest.raises(queue.LeaseLost), lifecycle.locked(campaign.pk) as locked:
        lifecycle.end_slice(locked, interrupted)
    store.work()
    campaign.refresh_from_db()
    assert (campaign.status, campaign.tried) == ("stopped", 0)

    lifecycle.resume(campaign)
    work_slices(store, campaign)
    assert (campaign.status, campaign.tried) == ("finished", 5)


def test_each_worker_that_claims_a_slice_leaves_one_for_the_next(store, start):
    start(first_seed=10, last_seed=14)
    assert [lifecycle.take_seeds(claim(store)) for _ in range(3)] == [range(10, 12), range(12, 14), range(14, 15)]
    assert not Slice.objects.filter(state=State.WAITING).exists()


def test_it_ends_when_its_time_is_up_and_a_long_silence_is_not_counted(store, start):
    campaign = start(minutes=1.5)
    an_hour_ago = timezone.now() - timedelta(hours=1)
    Campaign.objects.update(counted_until=an_hour_ago)
    store.worker.attempt(Slice.objects.get())
    campaign.refresh_from_db()
    assert (campaign.status, campaign.tried) == ("running", 2)

    Campaign.objects.update(counted_until=an_hour_ago)
    work_slices(store, campaign)
    assert (campaign.status, campaign.tried, campaign.progress) == ("finished", 2, 1)


def test_an_upload_goes_before_a_campaign(store, start):
    start()
    store.add("alias-gep-before-begin.ll", on=["opt-22"])
    assert isinstance(store.worker.most_urgent(), Run)


def test_a_campaign_waits_for_a_worker_that_has_its_toolchains(store, start, opt_copy):
    opt_copy("mine", 22)
    store.worker.sweep()
    campaign = start("mine", first_seed=0, last_seed=0)
    assert lifecycle.obstacle(campaign) == ""

    toolchains.registry().remove("mine")
    store.worker.sweep()
    store.work()
    campaign.refresh_from_db()
    assert campaign.tried == 0
    assert "No running worker has mine" in lifecycle.obstacle(campaign)


def test_by_default_a_campaign_takes_ten_minutes_and_fresh_seeds(store, start):
    first, second = start(first_seed=0, last_seed=1_500_000), start()
    assert (first.time_limit, second.time_limit, second.first_seed) == (None, 600, 2_000_000)
    assert [row.name for row in lifecycle.default_implementations()] == ["splitter", "opt-22"]


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        ({"minutes": 0}, "more than zero"),
        ({"minutes": float("nan")}, "more than zero"),
        ({"first_seed": 5, "last_seed": 4}, "before the first"),
        ({"last_seed": 10**30}, "A seed is a number"),
        ({"variants": []}, "at least one kind"),
    ],
)
def test_an_impossible_campaign_is_refused(store, start, bounds, cause):
    with pytest.raises(ValidationError, match=cause):
        start(**bounds)
    assert not Campaign.objects.exists()
