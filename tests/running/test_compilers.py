import re
import subprocess
from dataclasses import replace

import pytest

from tests.llvm import CORPUS, PIPELINE
from triage.clang import compiling, emitted
from triage.clang.flags import Flags
from triage.clang.unit import Unit
from triage.judging import Subject
from triage.running import runner
from triage.running.results import Outcome, Stage

LOOPS = """
int sum(int *values, int count) {
  int total = 0;
  while (1) {
    if (total > count) break;
    total += values[total];
  }
#pragma clang loop unroll(disable)
  for (int i = 0; i < count; i++) total += values[i];
  return total;
}
const char *text = "store i8 0, !dbg !7, !llvm.loop !9";
"""


def source(name):
    return (CORPUS / "reports" / f"{name}.cpp").read_text()


WINDOWS_32 = source("musttail-fails-on-win32"), "-O0 --target=i686-pc-windows-msvc"


@pytest.fixture
def job(registry):
    def job(text, flags, name, passes=""):
        unit = Unit("report.cpp", text, Flags(("-std=c++20", *flags.split())))
        toolchain = registry.get(name) if isinstance(name, str) else name
        return runner.Job(
            "", passes or unit.flags.pipeline, toolchain, source=runner.CppSource(unit), generates_code=True
        )

    return job


def whole_run(job):
    return runner.diagnose(job, runner.run(job))


def code_of(module):
    """Its functions, without the names and numbers that depend on how they were printed."""
    code = re.sub(r" *;.*", "", "".join(re.findall(r"^define .*?^}", module, re.M | re.S)))

    code = re.sub(r"%[\w.$-]+|^[\w.$-]+:", "%", code, flags=re.M)
    return re.sub(r"([!#])\d+", r"\1", code).split()


@pytest.mark.parametrize(
    ("name", "flags"),
    [("opt-15", "-O2"), ("opt-22", "-O1 -fsanitize=address -g"), ("opt-19", "-Os -mllvm -inline-threshold=0")],
)
def test_the_output_is_that_of_the_users_own_command(job, name, flags):
    job = job(source("promise-write-in-return-object") + LOOPS, flags, name)
    result = runner.run(job)
    assert (result.outcome, result.back_end) == (Outcome.OK, "generated code")
    assert code_of(result.output) == code_of(
        job.driver.from_source("-S", "-emit-llvm", "-o", "-", "-fno-discard-value-names").stdout
    )
    assert code_of(result.original) == code_of(job.driver.from_source(*compiling.FRONT_END_ONLY).stdout)
    assert "__asan_report" not in result.pairs[0].after


def test_line_tables_are_kept_on_the_same_lines_and_are_not_compiled(job):
    result = runner.run(job(LOOPS, "-O2", "opt-22"))
    assert "DILocation" in result.emitted and "!DI" not in result.input + result.original + result.output
    assert "store i8 0, !dbg !7, !llvm.loop !9" in result.original and "llvm.loop.unroll.disable" in result.original
    with_lines, judged = emitted.without_use_lists(result.emitted).split("\n"), result.original.split("\n")
    returns = next(number for number, line in enumerate(judged) if line.startswith("  ret i32"))
    assert with_lines[returns].startswith(judged[returns] + ", !dbg ")


@pytest.mark.parametrize(
    ("text", "flags", "name", "outcome", "stage", "signature"),
    [
        (
            source("consteval-await-suspend"),
            "-O0",
            "opt-22",
            "crash",
            "front-end",
            "clang::CallExpr::getCallReturnType <",
        ),
        (
            source("alloca-without-exceptions"),
            "-O2 -fno-exceptions",
            "opt-16",
            "fatal-error",
            "in",
            "Coroutines cannot",
        ),
        (source("alloca-without-exceptions"), "-O2 -fno-exceptions", "opt-22", "crash", "in", "AllocaInst::getAlloc"),
        (*WINDOWS_32, "opt-19", "fatal-error", "back-end", "failed to perform tail call elimination"),
        (
            WINDOWS_32[0],
            "-O2 --target=x86_64-pc-windows-msvc -fasync-exceptions",
            "opt-19",
            "invalid-output",
            "in",
            "Unwind",
        ),
    ],
    ids=["front end", "fatal error", "crash", "back end", "verifier"],
)
def test_a_failure_has_its_stage_and_a_command_that_repeats_it(
    job, tmp_path, text, flags, name, outcome, stage, signature
):
    result = whole_run(job(text, flags, name))
    assert (result.outcome, result.stage) == (outcome, stage)
    assert result.signatures[0].text.startswith(signature)
    assert result.stack or result.failures
    (tmp_path / "report.cpp").write_text(text)
    by_hand = subprocess.run(
        result.command.replace(" -std", " -fno-crash-diagnostics -std"),
        shell=True, cwd=tmp_path, capture_output=True, env={"LLVM_DISABLE_SYMBOLIZATION": "1"},
    )  # fmt: skip
    assert by_hand.returncode and re.search(b"Stack dump|module is broken", by_hand.stderr)


@pytest.mark.parametrize(
    ("text", "flags", "said"),
    [
        ("\nstruct S { void f(this S self); };", "-std=c++2b", "report.cpp:2:"),
        ("int x;", "-mllvm -no-such-option", "Unknown command line argument '-no-such-option'"),
        ('void f() { asm("no such instruction"); }', "-O2", "report.cpp:1:"),
    ],
    ids=["too new", "unknown option", "inline assembly"],
)
def test_a_version_that_rejects_the_source_is_no_evidence(job, text, flags, said):
    result = whole_run(job(text, flags, "opt-16"))
    assert result.outcome is Outcome.UNREADABLE and said in result.message


@pytest.mark.parametrize(
    ("flag", "outcome"), [("-Wall", "unreadable"), ("-Wno-c++11-narrowing", "ok"), ("-Wno-error=narrowing", "ok")]
)
def test_a_warning_that_is_an_error_by_default_can_be_turned_off(job, flag, outcome):
    assert runner.run(job("char f(int i) { return char{i}; }\n", f"-O0 {flag}", "opt-22")).outcome == outcome


def test_a_crash_after_a_diagnostic_is_a_crash(job):
    result = runner.run(job("int x = y;\n#pragma clang __debug parser_crash\n", "-O0", "opt-22"))
    assert (result.outcome, result.stage) == (Outcome.CRASH, Stage.FRONT_END)


@pytest.mark.parametrize("flags", ["-O2 -flto", "-Os -flto=thin"])
def test_link_time_optimisation_runs_both_halves(job, flags):
    result = runner.run(job(source("promise-write-in-return-object"), flags, "opt-22"))
    assert (result.outcome, result.back_end) == (Outcome.OK, "generated code")
    assert "@llvm.coro.suspend(" not in result.output.replace("declare i8 @llvm.coro.suspend(", "")


@pytest.mark.parametrize(
    "flags",
    ["-flto=thin -fwhole-program-vtables", "-flto -fvirtual-function-elimination"],
)
def test_flags_that_need_link_time_optimisation_are_not_rejected(job, flags):
    text = "struct A { virtual int f(); };\nint g(A* a) { return a->f(); }\n"
    result = runner.run(job(text, f"-O2 -fvisibility=hidden {flags}", "opt-22"))
    assert (result.outcome, result.generated_code) == (Outcome.OK, True)


def test_another_pipeline_is_run_by_opt_on_the_versions_own_ir(job):
    result = runner.run(job(source("promise-write-in-return-object"), "-O2", "opt-16", PIPELINE))
    assert result.outcome is Outcome.OK and "clang version 16" in result.input and "input.ll" in result.command


@pytest.mark.parametrize(("name", "outcome"), [("opt-16", "ok"), ("opt-19", "miscompile"), ("opt-22", "ok")])
def test_each_output_is_judged_against_its_own_ir(job, name, outcome):
    job = job(source("promise-write-in-return-object"), "-O2", name)
    judgement = Subject(job.implementation, job.passes, source=job.source).run("", with_oracle=True)
    assert (judgement.outcome, judgement.is_right) == (outcome, outcome == "ok")


class TestIrThatNamesATarget:
    @pytest.fixture
    def module(self, job):
        return runner.run(job(*WINDOWS_32, "opt-19")).original

    def run(self, toolchain, text, passes=PIPELINE, generates_code=True):
        return whole_run(runner.Job(text, passes, toolchain, generates_code=generates_code))

    def test_it_goes_through_the_back_end(self, registry, llvm23, module):
        result = self.run(registry.get("opt-19"), module)
        assert (result.outcome, result.stage) == (Outcome.FATAL_ERROR, Stage.BACK_END)
        assert "llc" in result.command and result.output
        assert self.run(registry.get("opt-19"), module, generates_code=False).outcome is Outcome.OK
        assert self.run(llvm23, module).back_end == "generated code"

    @pytest.mark.parametrize(
        ("edit", "passes", "said"),
        [
            (
                lambda text: text + 'define void @f() {\n call void asm "bogus", ""()\n ret void\n}\n',
                PIPELINE,
                "even without",
            ),
            (lambda text: text.replace('triple = "i686', 'triple = "csky'), PIPELINE, "even without"),
            (lambda text: text, "coro-early", "still calls"),
        ],
        ids=["another function", "no such back end", "half lowered"],
    )
    def test_what_is_not_the_coroutines_fault_is_no_failure(self, registry, module, edit, passes, said):
        result = self.run(registry.get("opt-22"), edit(module), passes)
        assert result.outcome is Outcome.OK and said in result.back_end

    def test_a_toolchain_without_a_back_end_says_so(self, registry, module):
        result = self.run(replace(registry.get("opt-19"), llc="", compiler=None), module)
        assert result.outcome is Outcome.OK and result.back_end.startswith("not run")

    def test_a_clang_stands_in_for_a_missing_llc(self, registry, module):
        result = self.run(replace(registry.get("opt-19"), llc=""), module)
        assert (result.outcome, result.stage) == (Outcome.FATAL_ERROR, Stage.BACK_END)
        assert "--target=i686-pc-windows-msvc" in result.command
        assert self.run(replace(registry.get("opt-22"), llc=""), module).generated_code
