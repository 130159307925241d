"""The server and workers as real processes, on SQLite alone and on real Redis and PostgreSQL."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.fixtures import services
from tests.fixtures.services import wait_for
from tests.llvm import CORPUS

REPORT = CORPUS / "reports" / "async_exceptions.llvm19.ll"
SOUND = (CORPUS / "cases" / "alias-gep-before-begin.ll").read_text()


def outcomes(case):
    return {name: result["outcome"] for name, result in case["results"].items()}


def test_a_first_start_without_any_opt_says_so_and_runs_the_samples_on_llvmlite(machine):
    server = machine(opts=[], COROTRIAGE_SAMPLES="1").serve()
    case = server.finished({"id": 1})
    assert case["name"] == "llvm-148035.ll" and "No opt was found" in server.output
    assert list(outcomes(case)) == ["splitter", "llvmlite"] and outcomes(case)["splitter"] == "ok"
    assert outcomes(case)["llvmlite"] in ("invalid-output", "crash")
    assert server.stop(signal.SIGTERM) == 0


def test_a_killed_server_finishes_what_it_accepted_without_waiting_for_its_leases_to_expire(machine):
    laptop = machine(COROTRIAGE_LEASE_SECONDS="3600")
    server = laptop.serve()
    cases = [server.upload(f"{number}.ll", f"{SOUND}\n@g = global i32 {number}\n") for number in range(4)]
    server.stop(signal.SIGKILL)
    server.start()
    assert [outcomes(server.finished(case))["opt-22"] for case in cases] == ["ok"] * 4

    beside = json.loads(laptop.run("run", REPORT, "--json").stdout)["cases"][0]
    assert outcomes(server.finished(beside)) == outcomes(beside)


def test_workers_on_redis_and_postgresql_take_only_what_they_can_do(machine, redis_server, postgresql):
    shared = {"DATABASE_URL": postgresql.new_database(), "CELERY_BROKER_URL": redis_server.url}
    machine(opts=[22], **shared).worker()
    other = machine(opts=[19], **shared).worker()
    server = machine(opts=[], **shared).serve()

    case = server.finished(server.upload("crash\u00e9.ll", REPORT.read_text()))
    assert [outcomes(case)[name] for name in ("splitter", "opt-19", "opt-22")] == ["ok", *["invalid-output"] * 2]

    assert other.stop(signal.SIGTERM) == 0
    redis_server.stop()
    case = server.upload("sound.ll", SOUND)
    redis_server.start()
    wait_for(lambda: outcomes(server.get(f"/api/cases/{case['id']}"))["opt-22"] == "ok", "the worker to reconnect")
    stuck = server.get(f"/api/cases/{case['id']}")
    assert not stuck["done"] and "No running worker" in stuck["results"]["opt-19"]["message"]

    other.start()
    assert outcomes(server.finished(case))["opt-19"] == "ok"


def test_a_worker_needs_a_broker(machine):
    done = machine(opts=[]).run("worker")
    assert done.returncode == 2 and "CELERY_BROKER_URL" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_without_accounts_another_user_of_the_machine_is_refused(machine):
    laptop = machine(opts=[])
    server = laptop.serve()
    case = server.upload("private.ll", SOUND)
    port = server.url.rpartition(":")[2]

    def answer(request, user):
        script = f"exec 3<>/dev/tcp/127.0.0.1/{port}; cat >&3; cat <&3"
        text = f"{request} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
        return subprocess.run(
            ["bash", "-c", script], input=text, user=user, cwd="/", capture_output=True, text=True
        ).stdout

    for request in ("GET /", "GET /api/cases", f"DELETE /api/cases/{case['id']}"):
        refusal = answer(request, 12345)
        assert refusal.startswith("HTTP/1.1 403") and "only the user who started it" in refusal
    assert "private.ll" in answer("GET /api/cases", 0)
    assert answer("GET /health", 12345).startswith("HTTP/1.1 200")


def test_jobs_that_wait_for_a_child_hold_no_connection(machine, redis_server, postgresql):
    import psycopg

    jobs, database = 14, postgresql.new_database()
    host = machine(opts=[], DATABASE_URL=database, CELERY_BROKER_URL=redis_server.url, COROTRIAGE_JOBS=str(jobs))
    slow = host.folder / "bin" / "opt-22"
    slow.write_text(
        '#!/bin/sh\ncase "$*" in *coro-split*) /bin/grep -q @slow && exec /bin/sleep 97;; esac\n'
        f'exec {os.path.realpath(shutil.which("opt-22"))} "$@"\n'
    )
    slow.chmod(0o755)
    worker, server = host.worker(), host.serve()
    for number in range(jobs):
        server.upload(f"{number}.ll", f"{SOUND}\n@slow = global i32 {number}\n")
    server.stop()

    def sleepers():
        threads = Path(f"/proc/{worker.popen.pid}/task").glob("*/children")
        with contextlib.suppress(OSError):
            children = [pid for thread in threads for pid in thread.read_text().split()]
            return sum(b"sleep" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children)

    wait_for(lambda: sleepers() == jobs, "all jobs to run")
    with psycopg.connect(database, autocommit=True) as watcher:
        others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
        wait_for(lambda: watcher.execute(others).fetchone()[0] == 1, "all but the sweep's to close", seconds=30)


@pytest.mark.skipif(os.geteuid() != 0, reason="only for root does PostgreSQL run as another user")
def test_postgresql_starts_for_root_in_a_clone_under_a_private_folder(tmp_path, monkeypatch):
    clone = tmp_path / "private"
    (clone / "bin").mkdir(parents=True)
    (clone / "bin" / "postgres").touch()
    clone.chmod(0o700)
    monkeypatch.setattr(services, "SERVICES", clone)
    with tempfile.TemporaryDirectory() as folder:
        server = services.PostgreSQL(Path(folder)).start()
        try:
            assert server.new_database()
        finally:
            server.stop()
