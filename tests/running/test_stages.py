import msgspec
import pytest

from splitter.releases import NEWEST_SPELLING
from tests.llvm import CORPUS, PIPELINE, compiled
from triage.running import results
from triage.running.results import Outcome


def case(name):
    return next(CORPUS.rglob(f"{name}.ll")).read_text()


SOUND = case("alias-gep-before-begin")
OTHER = "declare ptr @other(i32)\n"
RETCON = case("retcon-rematerialised-yield")


def test_a_link_time_pipeline_that_never_splits_is_at_fault(run):
    text, passes = compiled("generator", "-O2"), "thinlto-pre-link<O2>,lto<O2>"
    result = run(text, "opt-20", passes)
    assert (result.outcome, result.signatures[0].kind, result.pairs) == (Outcome.INVALID_OUTPUT, "unsplit", ())
    assert "presplitcoroutine" in result.output
    assert run(text, "opt-22", passes, diagnose=False).outcome is Outcome.OK


@pytest.mark.parametrize("text", [SOUND, RETCON], ids=["switch", "retcon"])
@pytest.mark.parametrize("instead", ["verify", "coro-early", "coro-early,coro-cleanup"])
def test_an_opt_that_splits_nothing_is_at_fault(run, registry, scripted_opt, text, instead):
    patched = registry.inspect("patched", scripted_opt(f"exec $opt -S -passes={instead}"))
    result = run(text, patched)
    assert (result.outcome, result.message) == (Outcome.INVALID_OUTPUT, "a coroutine is left unsplit: @task")


@pytest.mark.parametrize("mark", ["presplitcoroutine", "#7"])
def test_a_mark_that_is_left_is_a_fault_even_without_a_suspend(run, registry, scripted_opt, mark):
    text = f"""
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
define void @task() {mark} {{
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  ret void
}}
attributes #7 = {{ presplitcoroutine }}
"""
    result = run(text, registry.inspect("idle", scripted_opt("exec cat")))
    assert result.message == "a coroutine is left unsplit: @task"


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        (SOUND, "coro-early"),
        (SOUND, "thinlto-pre-link<O2>"),
        (SOUND, "lto<O2>"),
        (SOUND.replace(" presplitcoroutine", ""), "cgscc(coro-split)"),
        (RETCON.replace(" presplitcoroutine", ""), "cgscc(coro-split)"),
        (
            SOUND.replace("define ptr @task(", "define internal ptr @task(").replace(
                "call ptr @task(", "call ptr @other("
            )
            + OTHER,
            PIPELINE,
        ),
    ],
    ids=["no split", "pre-link", "post-link", "not marked", "no coro-early", "never called"],
)
def test_a_coroutine_that_is_rightly_left_is_no_fault(run, text, passes):
    result = run(text, "opt-20", passes, diagnose=False)
    assert result.outcome is Outcome.OK
    assert "@llvm.coro.suspend" in result.output.replace("declare i8 @llvm.coro.suspend", "")


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ("s/ret void/ret novelty void/", "`novelty void` on line"),
        ("s/call void @free(/call void @llvm.coro.novel(/", "@llvm.coro.novel"),
    ],
)
def test_what_a_newer_build_prints_and_we_cannot_read_is_named(run, registry, scripted_opt, edit, named):
    script = scripted_opt(f"$opt \"$@\" | sed '{edit}'", version=f"{NEWEST_SPELLING + 1}.0.0git")
    result = run(SOUND, registry.inspect("trunk", script))
    assert (result.outcome, result.signatures, result.pairs) == (Outcome.UNSUPPORTED, (), ())
    assert named in result.message
    assert result.output


def test_a_newer_build_that_we_can_read_is_judged(run, registry, scripted_opt):
    script = scripted_opt('exec $opt "$@"', version=f"{NEWEST_SPELLING + 1}.0.0git")
    assert run(SOUND, registry.inspect("trunk", script)).pairs


@pytest.mark.parametrize("name", ["opt-18", "opt-19", "opt-22"])
def test_a_warning_about_the_target_is_not_the_verifiers_complaint(run, name):
    broken = case("funclet-coro-end-with-unwind-dest")
    triple = next(line for line in broken.split("\n") if line.startswith("target triple"))
    result = run(broken.replace(triple, 'target triple = "kalimba-unknown-unknown"'), name)
    assert "failed to create target machine" in result.stderr
    assert result.signatures == run(broken, name).signatures != ()
    assert not any("target machine" in failure.message for failure in result.failures)


def test_a_result_is_read_as_the_first_release_stored_it():
    stored = {"outcome": "ok", "command": "/usr/bin/python -m triage.toolchains.embedded input.ll"}
    decision = {"value": "%x", "line": 3, "place": "recomputed", "reason": "it is cheap"}
    frame = {
        "function": "@f",
        "abi": "switch",
        "frame_size": 24,
        "frame_align": 8,
        "slots": [],
        "decisions": [decision],
    }
    result = results.decode(msgspec.json.encode({**stored, "explanations": [frame]}))
    assert result.command == "/usr/bin/python -m triage.repeat llvmlite input.ll"
    assert result.explanations[0].decisions[0]._asdict() == decision
    assert results.decode(msgspec.json.encode(result)) == result
