"""A toolchain that has only libLLVM. The opt-22 that loads the same library says what is right."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.llvm import CORPUS, PIPELINE, compiled
from triage.running import runner
from triage.running.results import Outcome, Stage
from triage.sandbox.limits import Limits
from triage.toolchains.registry import Registry


def case(name):
    return next(CORPUS.rglob(f"{name}.ll")).read_text()


SOUND = case("alias-gep-before-begin")
INVALID = "define i32 @invalid() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n"
WITHOUT_LAYOUT = (
    'target triple = "x86_64-unknown-linux-gnu"\ndefine i64 @f(ptr %p) {\n%v = load i64, ptr %p\nret i64 %v\n}'
)


@pytest.fixture(scope="module")
def library(registry):
    return registry.inspect(
        "library", Path(next(file for file in registry.get("opt-22").libraries if "libLLVM" in file))
    )


@pytest.mark.parametrize(
    ("text", "passes", "outcome"),
    [
        (SOUND, PIPELINE, Outcome.OK),
        (SOUND, "default<O2>", Outcome.OK),
        (WITHOUT_LAYOUT, PIPELINE, Outcome.OK),
        (case("funclet-coro-end-with-unwind-dest"), PIPELINE, Outcome.INVALID_OUTPUT),
        (case("dynamic-alloca-between-suspends"), PIPELINE, Outcome.FATAL_ERROR),
        (SOUND, "coro-early,function(sroa),cgscc(coro-split),trigger-crash-module", Outcome.CRASH),
        (SOUND + INVALID, PIPELINE, Outcome.UNREADABLE),
        ("@g = global i32 nonsense\n", PIPELINE, Outcome.UNREADABLE),
        (SOUND, "cgscc(coro-splt)", Outcome.UNREADABLE),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_library_gives_what_its_opt_gives(run, library, text, passes, outcome):
    by_opt, by_library = (run(text, each, passes) for each in ("opt-22", library))
    assert by_opt.outcome is outcome
    assert bool(by_library.stack) == bool(by_opt.stack)
    assert replace(by_library, seconds=0, command="", stderr="", stack=()) == replace(
        by_opt, seconds=0, command="", stderr="", stack=()
    )


def test_several_coroutines_are_captured_as_opt_captures_them(run, library):
    text = compiled("generator", "-O2")
    assert run(text, library, "default<O2>").captured == run(text, "opt-22", "default<O2>").captured != ""

    job = runner.Job(text, "default<O2>", library)
    assert runner.diagnose(job, runner.run(job)).captured.count("call token @llvm.coro.id(") == 2


def test_a_stack_ends_where_llvm_was_called(run, llvm23):
    result = run(SOUND, llvm23, "trigger-crash-module")
    assert result.outcome is Outcome.CRASH
    assert "libLLVM" in result.stack[-1].location


def test_the_command_repeats_the_run(run, llvm23, tmp_path):
    result = run(SOUND, llvm23)
    (tmp_path / "input.ll").write_text(result.input)
    by_hand = subprocess.run(result.command, shell=True, cwd=tmp_path, env={}, capture_output=True, text=True)
    assert "@task.resume(" in result.output
    assert by_hand.stdout.replace("input.ll", "<stdin>") == result.output


def test_a_pass_that_23_wants_first_is_put_there(run, llvm23):
    result = run(SOUND, llvm23, "cgscc(coro-split),simplifycfg")
    assert (result.outcome, result.passes) == (Outcome.OK, "coro-early,cgscc(coro-split),simplifycfg")
    assert "coro-early" in result.rewrites[-1]
    assert [pair.stage for pair in result.pairs] == [Stage.AFTER, Stage.IN]


def test_a_failure_of_that_pass_is_not_the_versions(run, llvm23):
    begin = "%hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)"
    inlined = "%inner = call token @llvm.coro.id(i32 0, ptr null, ptr @show, ptr @clones)\n"
    inlined += "%other = call ptr @llvm.coro.begin(token %inner, ptr null)\n"
    text = SOUND.replace(begin, f"{begin}\n{inlined}") + "@clones = constant [1 x ptr] [ptr @show]\n"
    assert run(text, "opt-22", "cgscc(coro-split)").outcome is Outcome.OK
    result = run(text, llvm23, "cgscc(coro-split)")
    assert result.outcome is Outcome.UNREADABLE
    assert "demands coro-early first" in result.message


@pytest.mark.parametrize("level", "sz")
def test_a_level_that_is_gone_is_no_failure(run, llvm23, level):
    result = run(SOUND, llvm23, f"default<O{level}>")
    assert result.outcome is Outcome.UNREADABLE
    assert f"O{level}" in result.message


def test_a_library_is_held_to_the_limits(library):
    endless = runner.Job(SOUND, "coro-early,cgscc(coro-split)," + ",".join(["default<O3>"] * 3000), library)
    assert runner.run(replace(endless, limits=Limits(seconds=0.3))).outcome is Outcome.TIMEOUT
    flooding = runner.Job(SOUND, PIPELINE, library, Limits(output=1024))
    assert runner.run(flooding).outcome is Outcome.OUT_OF_MEMORY


def test_a_prefix_a_library_and_a_link_on_path_are_one_toolchain(llvm23, llvm23_prefix, tmp_path, monkeypatch):
    (tmp_path / "opt-23").symlink_to(llvm23.path)
    monkeypatch.setenv("PATH", str(tmp_path))
    own = Registry(tmp_path / "toolchains")
    own.add("prefix", llvm23_prefix)
    own.add("library", Path(llvm23.path))
    found = own.toolchains()
    assert {each.name for each in found} == {"opt-23", "prefix", "library"}
    assert {(each.major, each.identity) for each in found} == {(23, llvm23.identity)}
    assert os.path.basename(llvm23.path).startswith("libLLVM")
