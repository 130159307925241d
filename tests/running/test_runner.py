import json
import subprocess

import msgspec
import pytest

import splitter
from tests.llvm import CORPUS, PIPELINE, assert_valid, compiled
from triage.running import runner
from triage.running.results import Outcome, Pair, Result, Stage
from triage.sandbox.limits import MEGABYTE, Limits

EXPECTED = json.loads((CORPUS / "cases/expected.json").read_text())
DOMINANCE = "Instruction does not dominate all uses!"
UNWIND = "Unwind edges out of a funclet pad must have the same unwind dest"
EVERY_KIND = ["splitter", "opt-15", "opt-17", "opt-21", "opt-22", "llvmlite"]


def case(name):
    return next(CORPUS.rglob(f"{name}.ll")).read_text()


SOUND = case("alias-gep-before-begin")


@pytest.mark.parametrize("name", EXPECTED)
def test_outcomes_agree_with_runs_by_hand(run, name):
    for major, by_hand in EXPECTED[name]["outcomes"].items():
        outcome = run(case(name), f"opt-{major}", diagnose=False).outcome
        assert outcome in by_hand.replace("miscompile", "ok").split(" or "), major


@pytest.mark.parametrize("name", ["splitter", "opt-22", "llvmlite"])
def test_a_good_run(run, name):
    result = run(SOUND, name)
    assert (result.outcome, result.message, result.frame_sizes) == (Outcome.OK, "", {"task": 32})
    assert result.pairs == (Pair(SOUND, result.output, Stage.IN),)
    assert_valid(result.output)
    assert msgspec.json.decode(msgspec.json.encode(result), type=Result) == result


def test_the_splitter_explains_itself(run):
    (explanation,) = run(SOUND, "splitter").explanations
    assert "task" in explanation.function


@pytest.mark.parametrize("name", ["opt-19", "llvmlite"])
def test_the_command_repeats_the_run(run, tmp_path, name):
    result = run(case("dynamic-alloca-between-suspends"), name)
    (tmp_path / "input.ll").write_text(result.input)
    environment = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    by_hand = subprocess.run(result.command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f"LLVM ERROR: {result.message}" in by_hand.stderr


def test_two_faults_give_two_signatures_the_same_in_every_version_and_case(run):
    for name, version in (("async_exceptions.llvm19", "opt-19"), ("async_exceptions_large.llvm22", "opt-22")):
        result = run(case(name), version)
        assert [signature.text for signature in result.signatures] == [DOMINANCE, UNWIND]
        assert (result.message, result.failing_pass, result.stage) == (DOMINANCE, "coro-split", Stage.IN)
        assert run(case(name), version, diagnose=False).signatures == result.signatures


@pytest.mark.parametrize("name", ["opt-15", "opt-22"])
def test_each_failure_is_found_in_its_own_clone(run, name):
    result = run(case("funclet-coro-end-with-unwind-dest"), name)
    lines = result.output.split("\n")
    assert [failure.function for failure in result.failures] == ["task.resume", "task.destroy", "task.cleanup"]
    for failure in result.failures:
        assert lines[failure.line - 1].strip() == failure.values[-1]
        assert f"@{failure.function}(" in [line for line in lines[: failure.line] if line.startswith("define")][-1]


def test_repeats_are_folded(run):
    (failure,) = run(case("alloca-in-stack-address-space"), "opt-15").failures[:1]
    assert (failure.message, failure.function) == ("Invalid bitcast", "task")
    assert failure.count > 1


def test_an_assertion_is_a_crash(run):
    result = run(case("async-overaligned-spill-overruns-context"), "llvmlite")
    assert result.outcome is Outcome.CRASH
    assert result.signatures[0].key.endswith("== F.Offset in FrameTypeBuilder::finish")


def test_a_crash_has_its_stack_and_one_signature_across_builds(run):
    no_begin = SOUND.replace("call ptr @llvm.coro.begin(token %id, ptr %mem)", "getelementptr i8, ptr %mem, i64 0")
    stripped, with_symbols = run(no_begin, "opt-15"), run(no_begin, "opt-17")
    assert stripped.outcome is with_symbols.outcome is Outcome.CRASH
    assert stripped.signatures == with_symbols.signatures
    assert with_symbols.stack[0].function.startswith("llvm::coro::Shape::buildFrom")
    assert with_symbols.failing_pass == "coro-split"


DEBUG_INFO = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
INVALID = "define i32 @invalid() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n"


@pytest.mark.parametrize("name", EVERY_KIND)
@pytest.mark.parametrize("extra", ["", DEBUG_INFO], ids=["plain", "on which LLVM aborts"])
def test_invalid_input_is_unreadable(run, name, extra):
    for diagnose in (False, True):
        result = run(SOUND + INVALID + extra, name, diagnose=diagnose)
        assert (result.outcome, result.signatures) == (Outcome.UNREADABLE, ())
        assert DOMINANCE in result.message


#: Enough for a text to be verified by a second child, while it is split.
PADDING = f"; {'x' * 1000}\n" * 1100
#: Splitting removes the block, and the fault with it.
MENDED_BY_SPLITTING = SOUND.replace(
    "\n}\n", "\nnever:\n  call void @llvm.memset.p0.i64(ptr null, i8 0, i64 0, i1 poison)\n  unreachable\n}\n", 1
)


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
def test_an_invalid_input_is_unreadable_though_splitting_makes_it_valid(run, padding):
    assert_valid(splitter.split(MENDED_BY_SPLITTING))
    result = run(MENDED_BY_SPLITTING + padding, "splitter")
    assert (result.outcome, result.output) == (Outcome.UNREADABLE, "")
    assert "immarg" in result.message


@pytest.mark.parametrize(
    "extra",
    ["", INVALID, INVALID + DEBUG_INFO, f"{DEBUG_INFO}!llvm.dbg.cu = !{{!0}}\n", "define void @broken( {\n"],
    ids=["sound", "invalid", "on which LLVM aborts", "broken debug info", "refused by the splitter too"],
)
def test_a_large_module_gets_the_verdict_of_a_small_one(run, extra):
    small, large = (run(SOUND + extra + padding, "splitter") for padding in ("\n", f"\n{PADDING}"))
    for field in ("outcome", "signatures", "output_hash", "frame_sizes", "explanations"):
        assert getattr(large, field) == getattr(small, field)
    assert large.message.rpartition(": ")[2] == small.message.rpartition(": ")[2]


@pytest.mark.parametrize("name", EVERY_KIND)
def test_a_syntax_error_is_unreadable_and_has_its_line(run, name):
    result = run(f"@g = global i32 nonsense\n{SOUND}", name)
    assert result.outcome is Outcome.UNREADABLE
    assert result.message.startswith("line 1: ")


def test_an_intrinsic_that_a_version_does_not_know_is_unreadable(run):
    custom = SOUND.replace("coro.begin(token %id, ptr %mem)", "coro.begin.custom.abi(token %id, ptr %mem, i32 0)")
    result = run(f"{custom}declare ptr @llvm.coro.begin.custom.abi(token, ptr, i32)\n", "opt-19")
    assert result.outcome is Outcome.UNREADABLE
    assert "llvm.coro.begin.custom.abi" in result.message


def test_a_newer_build_that_does_not_know_an_intrinsic_is_unreadable(registry, scripted_opt):
    newer = registry.inspect("newer", scripted_opt('exec $opt "$@"', version="99.0.0git"))
    text = "declare void @llvm.coro.novel()\ndefine void @f() {\n  call void @llvm.coro.novel()\n  ret void\n}\n"
    assert runner.run(runner.Job(text, PIPELINE, newer)).message == "LLVM 99 does not know llvm.coro.novel"


def test_a_pass_that_a_version_does_not_know_is_unreadable(run):
    result = run(SOUND, "opt-15", "cgscc(coro-split,coro-annotation-elide)")
    assert (result.outcome, result.message) == (Outcome.UNREADABLE, "unknown cgscc pass 'coro-annotation-elide'")


@pytest.mark.parametrize(
    ("script", "outcome", "message"),
    [
        ("sleep 30", Outcome.TIMEOUT, "not finished after 1 s"),
        ("exec yes", Outcome.OUT_OF_MEMORY, "printed more than 1 MB"),
        ("exec tail /dev/zero", Outcome.OUT_OF_MEMORY, "needs more than 50 MB of memory"),
    ],
)
def test_an_opt_that_hangs_floods_or_eats_memory(registry, scripted_opt, script, outcome, message):
    from triage.running.implementations.opt import Opt

    limits = Limits(seconds=1, memory=50 * MEGABYTE, output=MEGABYTE)
    result = Opt(registry.inspect("broken", scripted_opt(script)), limits).run(SOUND, PIPELINE)
    assert (result.outcome, result.message, len(result.signatures)) == (outcome, message, 1)


def test_values_are_named_and_the_rewrites_listed(run):
    result = run(compiled("generator", "-O0"), "opt-17")
    assert "%v5.reload.addr" in result.output
    assert "named" in result.rewrites[0]
    assert any("coro.end" in rewrite for rewrite in result.rewrites)


def test_outputs_that_differ_only_in_bookkeeping_have_one_hash(run):
    results = [run(SOUND, f"opt-{major}") for major in (20, 21, 22)]
    assert len({result.output for result in results}) == 3
    assert results[0].output_hash != results[1].output_hash == results[2].output_hash


def test_frames_of_other_abis_have_sizes(run):
    assert run(case("retcon-rematerialised-yield"), "opt-22").frame_sizes == {"task": 4}


def test_the_reference_plays_a_part_only_where_passes_run_before_splitting(registry):
    opt, ours = registry.get("opt-22"), registry.get("splitter")
    assert runner.needs_reference(ours, "default<O2>")
    assert not runner.needs_reference(ours, PIPELINE)
    assert not runner.needs_reference(opt, "default<O2>")


def test_a_misspelt_coroutine_pass_is_never_passed_over(run):
    for name in ("splitter", "opt-22", "llvmlite"):
        result = run(SOUND, name, "coro-early,cgscc(coro-splt)")
        assert not result.outcome.is_failure
        assert "'coro-splt'" in result.message


def test_llvmlite_splits_for_the_modules_own_target(run):
    transfers = compiled("symmetric_transfer", "-O0")
    assert "musttail" in run(transfers, "llvmlite").output
    without_tail_calls = transfers.replace("x86_64-pc-linux-gnu", "wasm64-unknown-unknown")
    assert "musttail" not in run(without_tail_calls, "llvmlite").output


def test_a_warning_is_not_given_as_the_reason_why_a_file_is_unreadable(run):
    result = run('target triple = "frob-unknown-none"\n', "opt-22")
    assert (result.outcome, result.message) == (Outcome.UNREADABLE, "unrecognized architecture 'frob' provided.")
