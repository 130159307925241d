"""Unknown code that is given the handle in await_suspend may resume or destroy the coroutine before it returns."""

import pytest

import splitter
from tests.llvm import opt_split
from tests.oracle.modules import broken, coroutine
from triage.oracle import check

SHOWS = "call void @show(i32 %n)"
IN_A_TASK = "%task = alloca ptr\n  store ptr %h, ptr %task\n  call void @use(ptr %task)"


def awaiting(hand_over, rest=""):
    wrapper = f"define void @wrapper(ptr %awaiter, ptr %h) {{\n  {hand_over}\n  ret void\n}}\n{rest}"
    start = """%save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr null, ptr %handle, ptr @wrapper)"""
    return coroutine(start, SHOWS, rest=wrapper).replace("suspend(token none", "suspend(token %save")


def reading_the_frame_last(output):
    return broken(output, "@f", r"ret ptr (\S+)", r"%late = load ptr, ptr \1\n  \g<0>")


@pytest.mark.parametrize("hand_over", ["call void @use(ptr %h)", IN_A_TASK])
def test_the_frame_may_be_gone_afterwards(hand_over):
    text = awaiting(hand_over)
    assert check(text, opt_split(text)).verdict == check(text, splitter.split(text)).verdict == "same"
    verdict = check(text, reading_the_frame_last(opt_split(text)))
    assert verdict.signature == "frame-used-after-hand-over"
    assert verdict.counterexample.steps == ("start", "hand over to @use", "resume")


@pytest.mark.parametrize("hand_over", ["call void @show(i32 0)", "call void @use(ptr %h) nocallback"])
def test_code_that_lacks_the_handle_or_the_right_does_not_call_back(hand_over):
    text = awaiting(hand_over)
    assert check(text, reading_the_frame_last(opt_split(text))).verdict == "same"
