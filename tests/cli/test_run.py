"""`corotriage run`, `toolchains` and `regressions`, as real processes on a store of their own."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from tests.llvm import CORPUS

SOUND = CORPUS / "cases" / "alias-gep-before-begin.ll"
FIXED_IN_18 = CORPUS / "cases" / "alloca-in-stack-address-space.ll"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "sqlite":
        return {}
    return {"DATABASE_URL": request.getfixturevalue("postgresql").new_database()}


def test_a_folder_is_run_whole_and_one_bad_file_does_not_stop_the_rest(machine, tmp_path):
    folder = tmp_path / "reports"
    (folder / "deeper").mkdir(parents=True)
    shutil.copy(SOUND, folder / "sound\x1b[2J.ll")
    shutil.copy(FIXED_IN_18, folder / "deeper" / "FIXED.LL.txt")
    (folder / "bad.ll").write_text("define void @f() {\n  ret voyd\n}\n")
    (folder / "README.md").write_text("Not a report.")
    (folder / "django.py").write_text("raise SystemExit('a stray file was run')")
    laptop = machine(opts=[17, 18])

    done = laptop.run("run", folder, folder / "absent.ll", "--json")
    answer = json.loads(done.stdout)
    sound, fixed = answer["cases"]
    assert done.returncode == 2 and f"{folder}/bad.ll:2: error: " in done.stderr
    assert [error["path"] for error in answer["errors"]] == [str(folder / "bad.ll"), str(folder / "absent.ll")]
    assert sound["done"] and list(sound["results"]) == ["splitter", "opt-17", "opt-18", "llvmlite"]
    assert {result["outcome"] for result in sound["results"].values()} == {"ok"}
    assert (fixed["name"], fixed["timeline"]) == ("FIXED.LL.txt", "fixed in 18")

    (folder / "bad.ll").unlink()
    done = laptop.run("run", folder, "--impl", "opt-17", "--impl", "opt-18")
    assert done.returncode == 0
    assert [line.split() for line in done.stdout.splitlines()[:3]] == [
        ["ID", "CASE", "opt-17", "opt-18", "TIMELINE"],
        ["1", "sound\\x1b[2J.ll", "ok", "ok"],
        ["2", "FIXED.LL.txt", "invalid", "ok", "fixed", "in", "18"],
    ]

    done = laptop.run("run", SOUND, "--impl", "opt-19")
    assert done.returncode == 2 and "corotriage toolchains install 19" in done.stderr


def test_commands_that_start_at_once_on_a_new_store_agree_on_one_case(machine, database):
    laptop = machine(**database)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: laptop.run("run", SOUND, "--json", "--no-oracle", "--impl=opt-22"), range(3)))
    assert [(done.returncode, done.stderr) for done in results] == [(0, "")] * 3
    assert len({done.stdout for done in results}) == 1


def test_a_toolchain_is_added_gates_an_upgrade_and_is_removed(machine, database, tmp_path):
    laptop = machine(opts=[18], **database)
    assert laptop.run("regressions", "opt-18", "opt-18").returncode == 2  # no cases: that must not pass a gate
    assert laptop.run("run", SOUND, FIXED_IN_18, "--impl", "opt-18").returncode == 0
    assert "is LLVM 17" in laptop.run("toolchains", "add", "patched", shutil.which("opt-17")).stdout

    done = laptop.run("regressions", "opt-18", "patched", "--junit", tmp_path / "out" / "junit.xml")
    assert done.returncode == 1 and f"newly broken 2 {FIXED_IN_18.name}" in " ".join(done.stdout.split())
    failed = ElementTree.parse(tmp_path / "out" / "junit.xml").findall(".//testcase[failure]")
    assert [test.get("name") for test in failed] == [f"{FIXED_IN_18.name} (case 2)"]

    assert laptop.run("toolchains", "remove", "patched").returncode == 0
    listed = [line.split() for line in laptop.run("toolchains", "list").stdout.splitlines()]
    assert [row[2:] for row in listed if row[0] == "patched"] == [["2", "0", "removed"]]
    done = laptop.run("regressions", "patched", "opt-18")
    assert done.returncode == 0 and "1 fixed" in done.stdout


def test_releases_that_are_already_there_are_not_installed(machine, llvm23_prefix):
    laptop = machine(opts=[22])
    laptop.run("toolchains", "add", "opt-23", llvm23_prefix)
    done = laptop.run("toolchains", "install", "--newest", "2")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
