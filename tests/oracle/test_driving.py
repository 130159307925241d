"""Coroutines without a main, which the oracle has to drive itself."""

import pytest

import splitter
from tests.llvm import opt_split
from tests.oracle.modules import broken, coroutine
from triage.generate import Variant, generate
from triage.oracle import check

INVOKE = "invoke void @show(i32 0) to label %on unwind label %pad\non:"
LANDING_PAD = "pad:\n  %e = landingpad { ptr, i32 } cleanup\n  call void @show(i32 7)\n  resume { ptr, i32 } %e"
CLEANUP_FUNCLET = """pad:
  %p = cleanuppad within none []
  call void @show(i32 7) [ "funclet"(token %p) ]
  cleanupret from %p unwind to caller"""
CATCH_FUNCLET = """pad:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %p = catchpad within %s [ptr @type, i32 0, ptr null]
  call void @show(i32 7) [ "funclet"(token %p) ]
  catchret from %p to label %release"""


def test_it_destroys_at_a_suspend():
    text = coroutine(destroyed="call void @show(i32 7)")
    verdict = check(text, broken(opt_split(text), "@f.destroy", "i32 7", "i32 8"))
    assert verdict.counterexample.steps == ("start", "destroy")
    assert (verdict.counterexample.expected, verdict.counterexample.actual) == ("calls @show(7)", "calls @show(8)")


@pytest.mark.parametrize("pad", [LANDING_PAD, CLEANUP_FUNCLET, CATCH_FUNCLET])
def test_it_throws_at_a_call(pad):
    text = coroutine(resumed=INVOKE, more=pad, rest="@type = external global i8")
    output = opt_split(text)
    assert check(text, output).verdict == "same"
    verdict = check(text, broken(output, "@f.resume", "i32 7", "i32 8"))
    assert verdict.counterexample.steps == ("start", "resume", "throw from @show")


@pytest.mark.parametrize("variant", [Variant.RETCON, Variant.ASYNC])
def test_it_calls_continuations(variant):
    for seed in range(8):
        text = generate(seed, variant).text.replace("@main(", "@unused(").replace("internal global ptr", "global ptr")
        verdict = check(text, splitter.split(text))
        assert verdict.verdict == "same", seed
        assert verdict.coverage[0].blocks_reached > 2, seed


def test_it_looks_at_the_promise_through_the_handle():
    text = coroutine(early="%promise = alloca i32", start="store i32 5, ptr %promise")
    text = text.replace("(i32 0, ptr null,", "(i32 0, ptr %promise,")
    assert check(text, opt_split(text)).verdict == "same"
    assert check(text, broken(opt_split(text), "@f", "store i32 5", "store i32 6")).verdict == "different"
