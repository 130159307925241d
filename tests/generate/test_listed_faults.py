"""The manual's list of LLVM's faults says what really happens."""

import re
import subprocess
from pathlib import Path

import pytest

import splitter
from benchmarks.soak import run_natively
from tests.llvm import PIPELINE, assert_valid, opt, opt_split
from triage import oracle

DOCS = Path(__file__).parents[2] / "docs"
ROWS = {
    name: cells.split(" | ")
    for name, cells in re.findall(r"(?m)^\| \[.*?\]\(faults/(.*?)\) \| (.*)", (DOCS / "llvm-faults.md").read_text())
}


def test_every_case_is_listed():
    assert set(ROWS) == {path.name for path in (DOCS / "faults").iterdir()}


@pytest.mark.parametrize("name", [name for name in ROWS if name.endswith(".ll")])
def test_opt_22_fails_as_listed_and_the_splitter_does_not(name):
    text, evidence = (DOCS / "faults" / name).read_text(), ROWS[name][2]
    ours = splitter.split(text)
    assert_valid(ours)
    assert oracle.check(text, ours).verdict == "same"
    if "@main" in text:
        assert run_natively(ours).split() == evidence.strip("`").split()
        assert oracle.check(text, opt_split(text)).verdict == "different"
    elif evidence.startswith("a crash"):
        assert opt(text, f"-passes={PIPELINE}").returncode < 0
    else:
        assert evidence.strip("`") in opt(text, f"-passes={PIPELINE}").stderr


@pytest.mark.parametrize("name", [name for name in ROWS if name.endswith(".cpp")])
def test_clang_22_fails_as_listed_and_gcc_does_not(name, tmp_path):
    def prints_what_it_should(compiler):
        subprocess.run([compiler, "-std=c++20", "-w", DOCS / "faults" / name, "-o", tmp_path / "a"], check=True)
        ran = subprocess.run([tmp_path / "a"], capture_output=True, text=True, check=False, cwd=tmp_path)
        return ran.stdout.split() == ROWS[name][2].strip("`").split()

    assert prints_what_it_should("g++")
    assert prints_what_it_should("clang++-22") == (ROWS[name][1] == "23")
