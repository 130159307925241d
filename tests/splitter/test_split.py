import re

import pytest

import splitter
from benchmarks.growth import chain_of_values, many_blocks, many_locals, many_suspends
from tests.llvm import CORPUS, assert_valid, compiled, opt_split, run_natively

CASES = sorted([*(CORPUS / "cases").glob("*.ll"), *(CORPUS / "reports").glob("*.ll")])
PROGRAMS = [path.stem for path in sorted((CORPUS / "programs").glob("*.cpp")) if path.stem != "asio_pipeline"]


def frame_sizes(text):
    heads = [line for line in text.splitlines() if line.startswith("define") and ".resume" in line]
    return sorted((head.split("(")[0], int(head.split("dereferenceable(")[1].split(")")[0])) for head in heads)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_splits_what_some_llvm_gets_wrong(case):
    output = splitter.split(case.read_text())
    assert_valid(output)
    if case.with_suffix(".stdout").exists():
        assert run_natively(output) == case.with_suffix(".stdout").read_text()


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_run_right_with_frames_no_larger_than_opts(name):
    text = compiled(name, "-O2", "-g")
    output = splitter.split(text)
    assert_valid(output)
    assert run_natively(output) == (CORPUS / "programs" / f"{name}.stdout").read_text()
    for (ours, our_size), (theirs, their_size) in zip(frame_sizes(output), frame_sizes(opt_split(text)), strict=True):
        assert ours == theirs and our_size <= their_size


def test_functions_without_coroutines_are_left_as_written():
    plain = "define   i32 @plain(i32) {  ; odd spacing\n  ret i32 %0 }"
    assert plain in splitter.split(many_suspends(1) + plain)


def test_a_coroutine_that_nothing_can_call_is_left_as_opt_leaves_it():
    unreferenced = many_suspends(1).replace("define ptr @f", "define internal ptr @f")
    assert "@f.resume" not in opt_split(unreferenced)
    assert "@f.resume" not in splitter.split(unreferenced)
    assert "@f.resume" in splitter.split(unreferenced + "@table = global ptr @f\n")


@pytest.mark.parametrize("make", [many_suspends, many_blocks, many_locals, chain_of_values])
def test_no_input_is_too_deep_for_the_stack(make):
    assert_valid(splitter.split(make(1500)))


def test_invalid_input_is_an_error_with_its_line():
    text = many_suspends(2).replace("call void @use(i32 %v0, i32 %v0)", "call void @use(i32 %v1, i32 %v0)")
    with pytest.raises(splitter.IRError, match="%v1, defined at line 15, does not dominate this use") as error:
        splitter.split(text)
    assert error.value.line == 12


def test_so_is_an_invalid_function_that_splitting_inlines():
    text = (CORPUS / "cases" / "async-overaligned-spill-overruns-context.ll").read_text()
    with pytest.raises(splitter.IRError, match="a ret does not have the function's type"):
        splitter.split(re.sub(r"  ret ptr %\w+\n", "  ret void\n", text))


def test_explains_each_value():
    text = (CORPUS / "cases" / "alias-stored-in-alloca-before-begin.ll").read_text()
    (explanation,) = splitter.split_and_explain(text)[1]
    assert (explanation.function, explanation.abi, explanation.frame_size) == ("@task", "switch", 32)
    assert [(slot.offset, slot.values) for slot in explanation.slots] == [
        (0, ("resume",)),
        (8, ("destroy",)),
        (16, ("%holder",)),
        (24, ("%value",)),
        (28, ("index",)),
    ]
    decisions = {each.value: (each.line, each.place, each.reason) for each in explanation.decisions}
    assert decisions["%holder"] == (10, "frame", "it is used before a suspend, and again at line 23")
    assert decisions["%direct"] == (22, "register", "it crosses no suspend")


def test_says_which_suspend_a_value_crosses():
    (explanation,) = splitter.split_and_explain(many_suspends(2))[1]
    reasons = {each.value: each.reason for each in explanation.decisions if each.place == "frame"}
    assert reasons == {"%v0": "it crosses the suspend at line 9", "%v1": "it crosses the suspend at line 16"}


def test_a_handle_that_is_used_before_coro_begin_is_an_error():
    text = many_suspends(1).replace("  %handle =", "  call void @touch(ptr %handle)\n  %handle =")
    with pytest.raises(splitter.IRError, match="%handle, defined at line 6, does not dominate this use"):
        splitter.split(text)
