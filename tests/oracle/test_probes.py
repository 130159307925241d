"""Inputs on which a verdict is easy to get wrong, each with its right answer."""

import subprocess

import pytest

import splitter
from tests.llvm import CORPUS, opt, opt_split
from triage.oracle import Gap, check


def probe(name):
    path = CORPUS / "probes" / name
    if path.suffix == ".ll":
        return path.read_text()
    command = ["clang++-22", "-std=c++20", "-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    return subprocess.run([*command, path], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("spill-after-hand-over", "frame-used-after-hand-over"),
        ("thread-local-address-kept", "thread-local-kept"),
        ("global-store-dropped", "value-"),
        ("large-local", "value-lost"),
    ],
)
def test_a_broken_output_differs_and_a_right_one_does_not(name, signature):
    text = probe(f"{name}.ll")
    assert check(text, probe(f"{name}.after.ll")).signature.startswith(signature)
    assert check(text, opt_split(text)).verdict == "same"


@pytest.mark.parametrize("name", ["guarded-by-equality.ll", "guarded-by-sign.ll"])
def test_a_fault_of_llvm_is_found_behind_a_guard(name):
    text = probe(name)
    assert check(text, opt_split(text)).signature == "byval-write-lost"
    assert check(text, splitter.split(text)).verdict == "same"


def test_a_suspend_beyond_the_budget_is_not_confirmed():
    verdict = check(probe("no-suspend-reached.ll"), probe("no-suspend-reached.after.ll"))
    assert (verdict.verdict, verdict.gap) == ("inconclusive", Gap.SUSPEND_NOT_REACHED)


@pytest.mark.parametrize(
    "name",
    ["dead-on-return.cpp", "range-of-unknown-value.ll", "converted-return-object.cpp", "handle-never-given-out.cpp"],
)
def test_what_the_optimiser_may_do_is_no_alarm(name):
    text = probe(name)
    assert check(text, opt(text, "-passes=default<O2>").stdout).verdict == "same"


def test_an_output_may_take_many_more_steps():
    text = probe("many-locals-in-a-loop.ll")
    assert check(text, opt_split(text)).verdict == "same"
