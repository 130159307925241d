"""Leases, priorities and retries, on real rows."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from triage.cases import overview
from triage.cases.history import toolchains
from triage.cases.models import Inspection, Priority, Run, Sighting, State, Worker
from triage.cases.work import queue
from triage.cases.work.tasks import run as run_task
from triage.cases.work.worker import LocalWorker
from triage.sandbox.errors import InfrastructureError

SOUND = "alias-gep-before-begin.ll"
BROKEN = "funclet-cleanup-shared-across-begin.ll"


@pytest.fixture
def other(store):
    worker = LocalWorker()
    worker.sweep()
    yield worker
    worker.presence.close()


def claim(worker):
    return worker._claim(worker._take_most_urgent)


def test_only_one_of_two_workers_wins_a_row(store, other):
    store.add(SOUND, on=["opt-22"])
    first, second = Run.objects.get(), Run.objects.get()
    assert queue.claim(first, store.worker.presence.id)
    assert not queue.claim(second, other.presence.id)


def test_the_newest_opt_and_the_splitter_of_every_upload_come_first(store):
    first, second = store.add(SOUND, on=None), store.add(BROKEN, on=None)
    order = list(queue.due(Run.objects.all()).values_list("case", "implementation__name"))
    assert order[:4] == [(first.pk, "opt-22"), (second.pk, "opt-22"), (first.pk, "splitter"), (second.pk, "splitter")]


def test_every_versions_outcome_comes_before_the_evidence_of_the_older_ones(store):
    case = store.add(BROKEN, on=["splitter", "opt-19", "opt-21", "opt-22"])
    for _ in range(4):
        store.worker._perform(claim(store.worker))
    shown = overview.case_as_json(case)
    assert [result["outcome"] for result in shown["results"].values()] == ["ok", *["invalid-output"] * 3]
    assert (shown["timeline"], shown["done"]) == ("always broken (19 and 21\N{EN DASH}22)", False)
    assert [run.implementation.name for run in Run.objects.filter(evidence=None)] == ["opt-21"]

    store.work()
    assert {run.details.failing_pass for run in Run.objects.exclude(outcome="ok")} == {"coro-split"}
    assert Sighting.objects.count() == 3 and overview.case_as_json(case)["done"]


def test_the_most_urgent_row_is_taken_whatever_its_table(store):
    store.add(SOUND, on=["opt-22"])
    Run.objects.update(priority=Priority.BACKGROUND)
    assert isinstance(claim(store.worker), Inspection)


def test_an_upload_does_not_wait_for_background_work_but_background_work_waits_for_it(store, settings):
    settings.JOBS = 1
    store.add(SOUND, on=["opt-21", "opt-22"])
    Inspection.objects.all().delete()
    Run.objects.update(priority=Priority.BACKGROUND)
    assert claim(store.worker)
    assert claim(store.worker) is None

    upload = store.add(BROKEN, on=["opt-21", "opt-22"])
    assert claim(store.worker).case == upload
    assert claim(store.worker) is None


def test_a_task_delivered_twice_is_harmless(store):
    store.add(BROKEN, on=["opt-22"])
    first, second = Run.objects.get(), Run.objects.get()
    store.worker.attempt(first)
    stored = list(Run.objects.values()), Sighting.objects.count()
    store.worker.attempt(second)
    assert (list(Run.objects.values()), Sighting.objects.count()) == stored
    assert first.outcome == "invalid-output"


def test_a_worker_that_was_taken_for_dead_writes_nothing(store, other):
    store.add(BROKEN, on=["opt-22"])
    stale = claim(other)
    Worker.objects.filter(pk=other.presence.id).update(seen_at=timezone.now() - timedelta(hours=1))
    assert store.worker.sweep()
    store.work()
    sightings = Sighting.objects.count()

    with pytest.raises(queue.LeaseLost):
        run_task.perform(stale, other.capabilities)
    assert Sighting.objects.count() == sightings > 0


def test_a_live_worker_keeps_its_lease(store, other):
    store.add(SOUND, on=["opt-22"])
    claim(other)
    store.worker.sweep()
    other.sweep()
    assert Run.objects.get().state == State.RUNNING


def test_the_leases_of_a_dead_process_on_this_machine_come_back_at_once(store, other):
    store.add(SOUND, on=["opt-22"])
    claim(other)
    other.presence._lock.close()  # as the kernel does
    store.worker.sweep()
    assert queue.due(Run.objects.all()).count() == 1
    assert not Worker.objects.filter(pk=other.presence.id).exists()


def test_a_row_whose_thread_could_store_nothing_comes_back(store):
    store.add(SOUND, on=["opt-22"])
    assert queue.claim(Run.objects.get(), store.worker.presence.id)
    store.worker.sweep()
    assert Run.objects.get().state == State.WAITING


def test_leaving_hands_work_back_without_blame(store, other):
    store.add(SOUND, on=["opt-22"])
    claim(other)
    other.leave()
    run = Run.objects.get()
    assert (run.state, run.failed_attempts, run.error) == (State.WAITING, 0, "")


def test_a_failure_of_ours_is_shown_as_ours_and_retried_with_back_off(store, monkeypatch):
    def disk_full(*arguments, **options):
        raise InfrastructureError("the disk is full")

    case = store.add(SOUND, on=["opt-22"])
    with monkeypatch.context() as patch:
        patch.setattr(run_task.runner, "run", disk_full)
        store.worker.drain()

    run = Run.objects.get()
    assert run.failed_attempts >= 2 and run.retry_at
    shown = overview.case_as_json(case)
    assert not shown["done"] and shown["results"]["opt-22"]["outcome"] == "pending"
    assert "A failure of corotriage, not a verdict: the disk is full." in shown["results"]["opt-22"]["message"]

    time.sleep(max(0, (run.retry_at - timezone.now()).total_seconds()) + 0.01)
    store.work()
    assert overview.case_as_json(case)["results"]["opt-22"]["outcome"] == "ok"


def test_asking_again_ends_the_back_off(store):
    store.add(SOUND, on=["opt-22"])
    Run.objects.update(failed_attempts=9, retry_at=timezone.now() + timedelta(hours=1), priority=Priority.BACKGROUND)
    store.add(SOUND, on=["opt-22"])
    assert queue.due(Run.objects.all()).get().priority == Priority.VERDICT


def test_cancelled_work_cannot_report_progress(store):
    store.add(SOUND, on=["opt-22"])
    run = claim(store.worker)
    queue.update(run)
    assert queue.cancel(Run.objects.all()) == 1
    with pytest.raises(queue.LeaseLost):
        queue.update(run, message="late")


def test_a_run_that_no_worker_can_take_says_so(store):
    case = store.add(SOUND, on=["opt-22"])
    assert toolchains.takers()[toolchains.named("opt-22").pk]
    assert overview.case_as_json(case)["results"]["opt-22"]["message"] == ""
    Worker.objects.update(toolchains={})
    assert overview.case_as_json(case)["results"]["opt-22"]["message"] == "No running worker has this build of opt-22."
