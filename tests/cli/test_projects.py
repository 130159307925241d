"""`corotriage run compile_commands.json`, and what `regressions` makes of it."""

import json
import sqlite3

from click.testing import CliRunner

from tests.fixtures.services import DIRECT
from tests.llvm import CORPUS
from tests.projects import sample
from triage.cli import main

GROWS = "`grows(int)`: 24 to 32 bytes; the address of the return value is now kept in the frame"


def ids(finished):
    return {case["name"]: case["id"] for case in json.loads(finished.stdout)["cases"]}


def test_a_project_from_its_first_run_to_its_deletion(machine, tmp_path):
    laptop, root = machine(opts=[19, 22]), tmp_path / "app"
    run = ("run", sample.write(root), "--impl", "opt-19", "--impl", "opt-22", "--json")

    def query(sql):
        with sqlite3.connect(next(laptop.home.glob("*.sqlite3"))) as store:
            return store.execute(sql).fetchall()

    first = laptop.run(*run)
    assert first.returncode == 0 and "Project app: 3 of 5 C++ files have coroutines." in first.stderr
    assert list(ids(first)) == ["src/grows.cpp", "src/a.cpp", "src/b.cpp"]
    assert query("SELECT count(*), count(DISTINCT blob_id) FROM cases_header") == [(2, 1)]

    compared = laptop.run("regressions", "opt-19", "opt-22", "--project", "app")
    assert compared.returncode == 0 and f"src/grows.cpp:16  {GROWS}" in compared.stdout
    assert "Costs of 3 coroutines" in compared.stdout
    gated = laptop.run("regressions", "opt-19", "opt-22", "--max-frame-growth", "25%", "--markdown")
    assert gated.returncode == 1 and f"| **frame grew** (fails) | `src/grows.cpp:16` | {GROWS} |" in gated.stdout

    finished = query("SELECT finished_at FROM cases_run WHERE case_id = " + str(ids(first)["src/grows.cpp"]))
    files = {name: text for name, text in sample.FILES.items() if name != "src/b.cpp"}
    files |= {"include/task.h": sample.TASK_H + "int changed;\n", "src/plain.cpp": '#include "absent.h"\n'}
    sample.write(root, files)
    second = laptop.run(*run)
    assert second.returncode == 2 and "plain.cpp:1: error: 'absent.h' file not found" in second.stderr
    assert ids(second)["src/a.cpp"] != ids(first)["src/a.cpp"]
    assert query("SELECT finished_at FROM cases_run WHERE case_id = " + str(ids(second)["src/grows.cpp"])) == finished
    assert query("SELECT count(*) FROM cases_case") == [(2,)]

    assert laptop.run("projects", "list").stdout.splitlines()[1].split()[:5] == ["app", "4", "2", "0", "1"]
    assert laptop.run("projects", "delete", "app").returncode == 0
    assert query("SELECT count(*) FROM cases_blob") == [(0,)]


def test_from_ci_only_what_has_changed_is_sent(served, tmp_path, monkeypatch):
    from triage.cli._remote import Server

    calls, call = [], Server.call
    monkeypatch.setattr(Server, "call", lambda *given, **body: calls.append(body.get("files")) or call(*given, **body))

    def command(*words):
        arguments = [*map(str, words), "--project", "from-ci", "--server", served.url]
        return CliRunner().invoke(main, arguments, env={"no_proxy": "*", "COROTRIAGE_TOKEN": None})

    files = {name: sample.FILES[name] for name in ("src/grows.cpp", "src/plain.cpp")}
    first = command("run", sample.write(tmp_path / "one/app", files), "--json")
    assert first.exit_code == 0 and list(ids(first)) == ["src/grows.cpp"] and sum(map(bool, calls)) == 1
    calls.clear()
    assert ids(command("run", sample.write(tmp_path / "two/app", files), "--json")) == ids(first)
    assert calls == [None, None]  # the status, and the opening of the project
    assert served.get("/api/cases?project=from-ci")["count"] == 1

    gated = command("regressions", "opt-19", "opt-22", "--max-frame-growth", "0")
    assert gated.exit_code == 1 and GROWS in gated.stdout
    assert command("regressions", "opt-19", "opt-22").exit_code == 0


def test_a_patch_that_loses_a_tail_call_fails_the_gate(machine, scripted_opt, tmp_path):
    laptop = machine()
    patched = scripted_opt('"$opt" "$@" | /bin/sed "s/musttail call/call/"')
    assert laptop.run("toolchains", "add", "patched", patched).returncode == 0
    files = {name: sample.FILES[name] for name in ("include/task.h", "src/b.cpp")}
    laptop.run("run", sample.write(tmp_path / "app", files), "--impl", "opt-22")
    compared = laptop.run("regressions", "opt-22", "patched", "--junit", tmp_path / "out.xml")
    assert compared.returncode == 1, compared.stdout
    assert "`hop()`: its symmetric transfer is no longer a guaranteed tail call" in compared.stdout
    assert (
        "Coroutines that lose a tail call: 1." in compared.stdout and "<failure" in (tmp_path / "out.xml").read_text()
    )


def test_the_costs_of_a_single_file_come_once_a_comparison_or_a_server_can_show_them(machine):
    computer = machine(opts=[16, 19, 22], COROTRIAGE_SAMPLES="0")
    source = CORPUS / "apps" / "simulate_queue.cpp"
    (case,) = json.loads(
        computer.run("run", "--json", *(f"--impl=opt-{each}" for each in (16, 19, 22)), source).stdout
    )["cases"]
    assert "Costs of 1 coroutine" in computer.run("regressions", "opt-19", "opt-22").stdout

    server = computer.serve()
    results = server.finished(case)["results"]
    assert {name: results[name] for name in case["results"]} == case["results"]
    with DIRECT.open(f"{server.url}{case['url']}costs/?on=opt-16") as page:
        text = page.read().decode()
    assert "bytes in the resume function" in text
    assert '?on=opt-16" aria-current' in text
