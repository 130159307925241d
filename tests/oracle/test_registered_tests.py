import pytest

from tests.install_tools import FRAMEWORKS
from tests.llvm import opt, opt_split
from tests.oracle.modules import broken, own_program
from triage.oracle import check


@pytest.fixture(params=["macros", "doctest", "catch2", "googletest"])
def test_file(request):
    return own_program(f"registered/{request.param}", "-O2", f"-isystem{FRAMEWORKS / 'include'}")


def test_the_tests_of_a_file_without_main_vouch_for_its_coroutines(test_file):
    verdict = check(test_file, opt_split(test_file))
    assert verdict.verdict == "same"
    assert "run to the end" in verdict.message and "4 of 5 suspend points" in verdict.message
    assert not verdict.behaviour


def test_a_fault_that_only_a_test_reaches_is_found(test_file):
    wrong = broken(opt_split(test_file), "@_Z5stepsi.resume", r"(icmp eq i32 %\w+), 347", r"\1, 348")
    assert check(test_file, wrong).verdict == "different"


def test_optimised_tests_draw_no_alarm(test_file):
    assert check(test_file, opt(test_file, "-passes=default<O2>").stdout).verdict != "different"


def test_tests_that_end_the_program_early_vouch_for_nothing():
    text = own_program("registered/macros", "-O2", f"-isystem{FRAMEWORKS / 'include'}")
    text = broken(text, "@_ZL6throwsv", "  call void @__cxa_throw.*", "  call void @abort()") + "declare void @abort()"
    assert check(text, opt_split(text)).verdict == "inconclusive"
