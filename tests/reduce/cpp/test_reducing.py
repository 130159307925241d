"""Whole reductions, with real clangs."""

import subprocess

import pytest

from tests.llvm import CORPUS
from triage import intake
from triage.reduce import DoesNotFail, Subject, cpp

CRASH = (CORPUS / "reports/consteval-await-suspend.cpp").read_text()
# It stands for a fault of one front end, at a fraction of the cost of a coroutine's.
DIFFERS = """extern "C" int printf(const char *, ...);
int twice(int n) { return 2 * n; }
int main() {
  printf("%d\\n", twice(4));
  int version = __builtin_strlen(__clang_version__) ? __clang_version__[1] : 0;
  printf("%c\\n", version);
}
"""


def reduce(registry, text, name="a.cpp", wanted=None, neighbours=None):
    report = intake.read(text.encode(), name, intake.Options(level="0"), registry=registry, neighbours=neighbours)
    subject = Subject(registry.get("opt-22"), report.passes, peers=(registry.get("opt-19"),))
    return cpp.reduce(report.unit, subject, wanted, jobs=1)


def clang(text, *flags):
    command = ["clang++-22", "-std=c++20", "-fno-crash-diagnostics", *flags, "-xc++", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def test_a_preprocessed_crash_comes_down_in_few_trials(registry):
    large = clang(CRASH, "-E").stdout
    result = reduce(registry, large, "a.ii")
    said = clang(result.text, "-fsyntax-only").stderr
    assert "getCallReturnType" in said and "<stdin>:" not in said.partition("PLEASE")[0]
    assert large.count("\n") > 2000 and result.lines < 45 and result.trials < 150
    assert "consteval void await_suspend" in result.text and "return_void" in result.text


def test_a_change_of_behaviour_is_kept_as_a_program_that_runs(registry):
    result = reduce(registry, DIFFERS, wanted=cpp.Wanted(against="opt-19"))
    assert (result.signature.kind, result.witness, result.expected) == ("behaviour", "opt-19", None)
    assert "twice" not in result.text and 'printf("%c\\n", version)' in result.text


def test_an_output_that_no_version_gives_is_refused(registry):
    with pytest.raises(DoesNotFail, match="no other clang here does"):
        reduce(registry, DIFFERS, wanted=cpp.Wanted(expected="8\nx\n"))
    with pytest.raises(DoesNotFail, match="does not fail on opt-22"):
        reduce(registry, DIFFERS, wanted=cpp.Wanted(expected="8\n2\n"))
