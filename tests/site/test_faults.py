"""An accepted upload is finished, once, whatever happens to the real processes that do it.

`test_serving.py` has the server that is killed, and the Redis that comes back empty.
"""

import os
import resource
import signal
from pathlib import Path

import celery
import httpx
import psycopg
import pytest
from kombu.common import Broadcast

from tests.fixtures.services import wait_for
from tests.llvm import CORPUS

PLAIN = "define void @f() {\n  ret void\n}\n"
REPORT = (CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text()


class SlowOpt:
    """An opt-22 whose runs go on until they are let through."""

    def __init__(self, scripted_opt, folder):
        self._gate = folder / "gate"
        self.path = scripted_opt(f"while [ ! -e {self._gate} ]; do sleep 0.1; done; exec cat", name="slow-opt")

    def put_on(self, machine):
        (machine.folder / "bin" / "opt-22").symlink_to(self.path)
        return machine

    def running(self):
        count = 0
        for command in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                count += command.read_bytes().startswith(b"/bin/sh\0" + bytes(self.path) + b"\0-")
            except OSError:
                continue
        return count

    def let_through(self):
        self._gate.touch()


@pytest.fixture
def slow_opt(scripted_opt, tmp_path):
    return SlowOpt(scripted_opt, tmp_path)


@pytest.fixture
def shared(postgresql, redis_server):
    return {
        "DATABASE_URL": postgresql.new_database(),
        "CELERY_BROKER_URL": redis_server.url,
        "COROTRIAGE_LEASE_SECONDS": "3",
    }


def post(server, text):
    return httpx.post(f"{server.url}/api/cases", files={"file": ("f.ll", text)}, trust_env=False, timeout=60)


def result(server, case, name="opt-22"):
    return server.get(f"/api/cases/{case['id']}")["results"][name]


def select(shared, query):
    with psycopg.connect(shared["DATABASE_URL"]) as connection:
        return connection.execute(query).fetchall()


def test_a_worker_killed_mid_run_leaves_no_child_and_no_verdict_and_another_finishes(machine, shared, slow_opt):
    server = machine(opts=[], **shared).serve()
    doomed = slow_opt.put_on(machine(opts=[], COROTRIAGE_JOBS="2", **shared)).worker()
    case = server.upload("f.ll", PLAIN)
    wait_for(lambda: slow_opt.running() and result(server, case, "llvmlite")["outcome"] == "ok", "the run to start")

    doomed.stop(signal.SIGKILL)
    wait_for(lambda: not slow_opt.running(), "the child to end with its worker")
    wait_for(lambda: "No worker is running" in str(server.get("/api/status")["warnings"]), "the status to say so")
    assert result(server, case)["outcome"] == "pending"
    assert "No running worker" in result(server, case)["message"]

    slow_opt.put_on(machine(opts=[], **shared)).worker()
    wait_for(lambda: "A failure of corotriage" in result(server, case)["message"], "the run to be taken back")
    slow_opt.let_through()
    assert server.finished(case)["results"]["opt-22"]["outcome"] == "ok"
    assert server.get("/api/status")["failures"] == []


def test_a_task_delivered_twice_and_a_run_done_twice_are_stored_once(machine, shared, slow_opt):
    """A worker that was frozen past its lease wakes up with a result that another has stored already."""
    server = machine(opts=[], **shared).serve()
    frozen = slow_opt.put_on(machine(opts=[], **shared)).worker()
    case = server.upload("f.ll", PLAIN)
    wait_for(slow_opt.running, "the run to start")
    frozen.popen.send_signal(signal.SIGSTOP)
    slow_opt.let_through()

    slow_opt.put_on(machine(opts=[], **shared)).worker()
    finished = server.finished(case)
    stored = select(shared, "SELECT * FROM cases_run ORDER BY id")
    frozen.popen.send_signal(signal.SIGCONT)
    bell = Broadcast("corotriage")
    with celery.Celery(broker=shared["CELERY_BROKER_URL"], fixups=[], set_as_current=False) as app:
        for _ in range(2):
            app.send_task("corotriage.work", task_id="the-same", queue=bell, declare=[bell.exchange])

    wait_for(lambda: len(server.get("/api/status")["workers"]) == 2, "the frozen worker to be back")
    server.finished(server.upload("g.ll", PLAIN.replace("@f", "@g")))
    assert server.finished(case) == finished
    assert select(shared, f"SELECT * FROM cases_run WHERE case_id = {case['id']} ORDER BY id") == stored


def test_a_run_that_ends_while_the_database_is_away_is_finished_afterwards(machine, shared, postgresql, slow_opt):
    server = machine(opts=[], **shared).serve()
    worker = slow_opt.put_on(machine(opts=[], **shared)).worker()
    case = server.upload("f.ll", PLAIN)
    wait_for(slow_opt.running, "the run to start")

    postgresql.stop()
    try:
        slow_opt.let_through()
        refused = post(server, REPORT)
        health = httpx.get(f"{server.url}/health", trust_env=False)
        wait_for(lambda: "WARNING triage.cases.work.worker: Run " in worker.output, "the result to be lost")
    finally:
        postgresql.start()
    assert (refused.status_code, refused.json()["error"]["code"], health.status_code) == (503, "unavailable", 503)
    assert "127.0.0.1" not in refused.text + health.text

    assert {each["outcome"] for each in server.finished(case)["results"].values()} == {"ok"}
    assert server.get("/api/cases")["count"] == 1
    assert post(server, PLAIN.replace("@f", "@g")).status_code == 201


def test_an_upload_does_not_wait_for_a_redis_that_hangs(machine, shared, redis_server):
    server = machine(opts=[], **shared).serve()
    machine(opts=[], **shared).worker()
    server.finished(server.upload("f.ll", PLAIN))

    redis_server.popen.send_signal(signal.SIGSTOP)
    case = server.upload("g.ll", PLAIN.replace("@f", "@g"))
    redis_server.popen.send_signal(signal.SIGCONT)
    assert server.finished(case)["results"]["splitter"]["outcome"] == "ok"


def test_a_full_disk_refuses_uploads_in_words_and_loses_none_that_it_took(machine, slow_opt):
    """Filling a real file system takes root, so the kernel is told to let the server write no further into any file."""
    server = slow_opt.put_on(machine(opts=[], COROTRIAGE_LEASE_SECONDS="3")).serve()
    case = server.upload("f.ll", PLAIN)
    wait_for(slow_opt.running, "the run to start")

    roomy = resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, (4096, roomy[1]))
    slow_opt.let_through()
    large = f"{PLAIN}; {os.urandom(2_000_000).hex()}\n"  # which the server spools to a file
    refusals = [post(server, text) for text in (PLAIN.replace("@f", "@g"), large)]
    assert [(each.status_code, each.json()["error"]["code"]) for each in refusals] == [(503, "unavailable")] * 2
    wait_for(lambda: "WARNING triage.cases.work.worker: Run " in server.output, "the result to be lost")
    assert result(server, case)["outcome"] == "pending"

    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, roomy)
    assert {each["outcome"] for each in server.finished(case)["results"].values()} == {"ok"}
    assert server.get("/api/cases")["count"] == 1


def test_an_opt_that_hangs_floods_or_eats_memory_spoils_only_its_own_run(machine, scripted_opt):
    limits = {"COROTRIAGE_RUN_SECONDS": "5", "COROTRIAGE_RUN_MEMORY_MB": "1000", "COROTRIAGE_RUN_OUTPUT_MB": "5"}
    laptop = machine(opts=[22], COROTRIAGE_JOBS="3", **limits)
    for major, script in ((19, "sleep 600"), (20, "exec yes"), (21, "exec shuf -i 1-1000000000")):
        opt = scripted_opt(script, name=f"opt-{major}", version=f"{major}.1.0")
        (laptop.folder / "bin" / opt.name).symlink_to(opt)
    server = laptop.serve()

    results = server.finished(server.upload("report.ll", REPORT))["results"]
    assert {name: results[name]["message"] for name in ("opt-19", "opt-20", "opt-21")} == {
        "opt-19": "not finished after 5 s",
        "opt-20": "printed more than 5 MB",
        "opt-21": "needs more than 1000 MB of memory",
    }
    assert (results["opt-22"]["outcome"], results["splitter"]["outcome"]) == ("invalid-output", "ok")
