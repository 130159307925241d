"""The server and workers as real processes, on SQLite alone and on real Redis and PostgreSQL."""

import json
import signal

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
