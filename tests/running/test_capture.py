import pytest

from tests.llvm import CORPUS, assert_valid, compiled, run_natively
from triage.running import runner
from triage.running.results import Outcome, Stage

O2 = "default<O2>"


@pytest.fixture
def run(run):
    return lambda text, name, passes=O2: run(text, name, passes)


def case(name):
    return next(CORPUS.rglob(f"{name}.ll")).read_text()


def test_the_splitter_and_the_oracle_get_what_llvms_splitter_got(run):
    text = case("alloca-written-before-begin")
    theirs, ours = run(text, "opt-22"), run(text, "splitter")
    assert ours.captured == theirs.captured != text
    assert "presplitcoroutine" in ours.captured
    assert ours.captured_passes == "cgscc(coro-split<reuse-storage>),coro-cleanup"
    assert [(pair.before, pair.stage) for pair in ours.pairs] == [(ours.captured, Stage.IN), (text, None)]
    assert (theirs.pairs[1].before, theirs.pairs[1].stage) == (ours.captured, Stage.IN)
    assert theirs.pairs[-1].after == theirs.output


@pytest.mark.parametrize(
    "passes", [O2, "default<O0>", "coro-early,function(sroa),cgscc(inline,coro-split),coro-cleanup"]
)
@pytest.mark.parametrize("major", [15, 22])
def test_of_several_coroutines_none_is_split_in_the_capture(run, major, passes):
    result = run(compiled("generator", "-O2"), f"opt-{major}", passes)
    assert ".resume(" not in result.captured.replace("@llvm.coro.resume(", "")
    assert result.captured.count("call token @llvm.coro.id(") == 2
    assert_valid(result.captured, major)


def test_a_capture_of_several_coroutines_is_the_same_program(run):
    result = run(compiled("generator", "-O2"), "splitter")
    assert run_natively(result.output) == (CORPUS / "programs/generator.stdout").read_text()


def test_a_fault_in_splitting_comes_with_a_capture_that_shows_it(run):
    result = run(case("async_exceptions.llvm19"), "opt-19")
    assert (result.outcome, result.stage, result.failing_pass) == (Outcome.INVALID_OUTPUT, Stage.IN, "coro-split")
    assert run(result.captured, "opt-19", result.captured_passes).message == result.message


@pytest.mark.parametrize(
    ("passes", "stage"),
    [
        ("coro-early,trigger-crash-module,cgscc(coro-split),coro-cleanup", Stage.BEFORE),
        ("coro-early,function(sroa),cgscc(coro-split),trigger-crash-module", Stage.AFTER),
    ],
)
def test_a_fault_outside_splitting_is_placed(run, passes, stage):
    result = run(case("alias-gep-before-begin"), "opt-22", passes)
    assert result.outcome.is_failure
    assert (result.stage, result.failing_pass) == (stage, "TriggerCrashModulePass")


def test_what_the_reference_cannot_get_to_says_nothing_about_the_splitter(run):
    result = run(case("alias-gep-before-begin"), "splitter", "trigger-crash-module,cgscc(coro-split)")
    assert result.outcome is Outcome.UNREADABLE
    assert "opt-22 does not get as far as coro-split" in result.message


def test_without_an_opt_the_splitter_says_what_it_needs(registry):
    result = runner.run(runner.Job(case("alias-gep-before-begin"), O2, registry.get("splitter")))
    assert result.outcome is Outcome.UNSUPPORTED
    assert "toolchains install" in result.message


def test_passes_after_splitting_need_no_capture(run):
    text, passes = case("alias-gep-before-begin"), "coro-early,cgscc(coro-split),simplifycfg,early-cse"
    assert [pair.stage for pair in run(text, "opt-22", passes).pairs] == [Stage.AFTER, Stage.IN]
    ours = run(text, "splitter", passes)
    assert (ours.outcome, ours.captured, ours.passes) == (Outcome.OK, "", "coro-early,cgscc(coro-split)")


def test_a_pipeline_that_splits_nothing_is_not_for_the_splitter(run):
    text = case("alias-gep-before-begin")
    outcomes = [run(text, name, "gvn").outcome for name in ("opt-22", "splitter", "llvmlite")]
    assert outcomes == [Outcome.OK, Outcome.UNSUPPORTED, Outcome.UNREADABLE]
