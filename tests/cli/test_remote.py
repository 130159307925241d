"""`corotriage run --server`. Tokens and TLS are in `tests/site/test_deployment.py`."""

import json
import threading

import pytest
from click.testing import CliRunner

from tests.fixtures.services import wait_for
from tests.llvm import CORPUS
from triage.cli import main

REPORT = CORPUS / "reports" / "async_exceptions.llvm19.ll"


def run(server, *words, **options):
    arguments = ["run", "--server", server.url, "--json", *map(str, words)]
    return CliRunner().invoke(main, arguments, env={"no_proxy": "*", "COROTRIAGE_TOKEN": None}, **options)


def test_it_answers_as_a_local_run_does(machine, tmp_path):
    laptop = machine(COROTRIAGE_FILE_MB="1")
    server = laptop.serve()
    folder = tmp_path / "reports"
    folder.mkdir()
    (folder / 'r\u00e9port "1".ll').write_bytes(REPORT.read_text().encode("utf-16"))
    (folder / "typo.ll").write_text("define void @f() {\n  rte void\n}\n")
    (folder / "large.ll").write_text(";" * 9_000_000)

    there = run(server, folder, "--impl", "opt-22", "--passes", "coro-early")
    here = laptop.run("run", folder, "--impl", "opt-22", "--passes", "coro-early", "--json")
    assert there.exit_code == here.returncode == 2
    there, here = json.loads(there.stdout), json.loads(here.stdout)
    assert there["cases"] == here["cases"] and there["cases"][0]["passes"] == "coro-early"
    assert there["errors"][1] == here["errors"][1] and "limit of 1 MB" in there["errors"][0]["message"]

    piped = run(server, "-", "--again", input=REPORT.read_bytes())
    assert piped.exit_code == 0 and json.loads(piped.stdout)["cases"][0]["results"]["splitter"]["oracle"] != "pending"
    unknown = run(server, REPORT, "--impl", "opt-9")
    assert unknown.exit_code == 2 and "opt-22" in unknown.stderr


def test_it_gives_up_on_runs_that_no_one_takes_and_outlasts_a_restart(machine, redis_server):
    team = machine(CELERY_BROKER_URL=redis_server.url)
    server = team.serve()
    stuck = run(server, REPORT, "--wait", "0.2")
    assert stuck.exit_code == 3 and not json.loads(stuck.stdout)["cases"][0]["done"]

    def restart_and_start_a_worker():
        wait_for(lambda: server.get("/api/cases")["count"] == 2, "the upload")
        server.stop()
        server.start()
        team.worker()

    meanwhile = threading.Thread(target=restart_and_start_a_worker)
    meanwhile.start()
    done = run(server, REPORT, "--passes", "default<O0>")
    meanwhile.join()
    assert done.exit_code == 0 and json.loads(done.stdout)["cases"][0]["done"]


@pytest.mark.parametrize("url", ["", "triage.test"])
def test_what_is_no_address_is_refused(url):
    done = CliRunner().invoke(main, ["run", "--server", url, str(REPORT)])
    assert done.exit_code == 2 and "https://" in done.stderr


def test_a_sources_own_headers_go_with_it(machine, tmp_path):
    laptop = machine(opts=[22])
    (tmp_path / "include").mkdir()
    (tmp_path / "include/n.h").write_text("constexpr int N = 42;\n")
    (tmp_path / "a.cpp").write_text("#include <n.h>\nint f() { return N; }\n")
    words = [tmp_path / "a.cpp", f"--flags=-g -I{tmp_path}/include", "--impl", "opt-22"]

    (there,) = json.loads(run(laptop.serve(), *words).stdout)["cases"]
    (here,) = json.loads(laptop.run("run", *words, "--json").stdout)["cases"]
    assert (there["flags"], there["results"]["opt-22"]["outcome"]) == ("-std=c++20 -O2 -g -Iinclude", "ok")
    assert here["id"] == there["id"]
