from pathlib import Path

import pytest

from tests.llvm import opt, opt_split
from tests.oracle.modules import broken, own_program
from triage.oracle import check

HEADERS = {
    "macros": "cstdio",
    "doctest": "doctest/doctest.h",
    "catch2": "catch2/catch.hpp",
    "googletest": "gtest/gtest.h",
}


@pytest.fixture(params=HEADERS)
def test_file(request):
    if request.param != "macros" and not Path("/usr/include", HEADERS[request.param]).exists():
        pytest.skip(f"{request.param} is not installed.")
    return own_program(f"registered/{request.param}", "-O2")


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
