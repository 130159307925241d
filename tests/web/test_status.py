import socket
import uuid
from datetime import timedelta

from django.utils import timezone

from triage.cases.history import toolchains
from triage.cases.models import Run, Worker
from triage.cases.work.presence import Presence
from triage.toolchains.arrivals import ARRIVALS, InstallProgress


def test_it_shows_workers_queue_and_toolchains(store, client, read):
    store.add("alias-gep-before-begin.ll")
    status = client.get("/api/status").json()
    assert {"kind": "runs", "waiting": 2, "running": 0, "retrying": 0} in status["queue"]
    assert {"splitter", "opt-22"} < set(status["workers"][0]["implementations"])
    assert [each["name"] for each in status["implementations"] if each["waiting"]] == ["splitter", "opt-22"]
    assert "Every implementation has a worker" in read("/status/")


def test_it_names_the_toolchain_that_no_worker_has(store, read):
    worker = Worker.objects.get()
    worker.toolchains["opt-22"]["fingerprint"] = "another"
    worker.save()
    page = read("/status/")
    assert "No running worker has this build of opt-22" in page and "Not opt-22: it has another build" in page

    worker.delete()
    assert "No worker is running" in read("/status/")


def test_failures_of_ours_are_folded_and_stay_text(store, client, read, markup):
    store.add("alias-gep-before-begin.ll")
    Run.objects.update(error=markup)
    Worker.objects.update(host=markup)
    assert f"on 2 of the runs: {markup}" in read("/status/")
    assert "<script>alert" not in client.get("/status/").text


def test_pages_show_an_installation_until_it_ends(store, client, monkeypatch):
    monkeypatch.setattr(ARRIVALS, "progress", InstallProgress(done=(22,), waiting=(23, 21)))
    assert "Installing LLVM 23 with its clang,</strong> 2 of 3" in client.get("/").text
    monkeypatch.setattr(ARRIVALS, "progress", InstallProgress(done=(22, 23, 21)))
    assert "22, 23, 21: installed" in client.get("/status/installing/").text
    assert "installed, with clang" not in client.get("/").text


def test_a_lost_worker_is_named_until_another_starts_on_its_machine(store, client):
    long_ago = timezone.now() - timedelta(hours=1)
    Worker.objects.create(id=uuid.uuid4(), host=socket.gethostname(), pid=77, jobs=1, seen_at=long_ago)
    (warning,) = client.get("/api/status").json()["warnings"]
    assert f"Since {long_ago:%Y-%m-%d %H:%M:%S}" in warning and "process 77" in warning
    successor = Presence(takes_all_work=True)
    successor.beat()
    successor.close()
    assert client.get("/api/status").json()["warnings"] == []


def test_an_opt_that_was_moved_away_is_named_and_nothing_waits_for_it(store, opt_copy, tmp_path, client, read):
    opt_copy("mine", 17)
    store.worker.sweep()
    (tmp_path / "mine").rename(tmp_path / "elsewhere")
    store.worker.sweep()
    store.run("alias-gep-before-begin.ll", on=["opt-22"], oracle=False)
    assert "mine is gone from" in read("/status/")
    assert client.get("/api/regressions?base=opt-22&candidate=mine").json()["counts"]["pending"] == 0

    (tmp_path / "elsewhere").rename(tmp_path / "mine")
    store.worker.sweep()
    assert "Every implementation has a worker" in read("/status/")
    toolchains.registry().remove("mine")
    store.worker.sweep()
    assert "Every implementation has a worker" in read("/status/")


def test_a_server_without_workers_does_not_blame_a_missing_opt(db, read):
    assert "No worker is running" in read("/") and "No opt was found" not in read("/")
