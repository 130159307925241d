"""The oracle as the judge of translation: a module and its translation behave alike, before and after splitting."""

import functools
import subprocess
from pathlib import Path

import pytest

from splitter import split
from splitter.versions import translate
from tests.llvm import CORPUS, PIPELINE, assert_valid, compiled, opt, run_natively
from triage.oracle import check


def assert_same(before, after):
    verdict = check(before, after)
    assert verdict.verdict == "same", verdict.message


@functools.cache
def converted_return_object():
    """It has `is_in_ramp` before its end, an alloca outside the frame, and symmetric transfers."""
    source = Path(__file__).with_name("late_conversion_and_transfer.cpp").read_text().replace("sum(1000000)", "sum(3)")
    command = ["clang++-22", "-std=c++20", "-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-xc++", "-"]
    return subprocess.run([*command, "-o", "-"], input=source, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("version", [15, 17, 18, 20])
def test_the_flag_for_is_in_ramp_is_well_defined(version):
    text = converted_return_object()
    translated = translate(text, version).text
    assert_same(text, translated)
    for pipeline in (PIPELINE, "default<O2>"):
        output = opt(translated, f"-passes={pipeline}", version=version).stdout
        assert_same(text, output)
        assert_same(translated, output)


@pytest.mark.parametrize("program", ["await_suspend_kinds", "exceptions"])
@pytest.mark.parametrize("route", [(15,), (18,), (16, 22), (21, 23)])
def test_programs_behave_alike_in_each_spelling(program, route):
    text = translated = compiled(program, "-O2")
    for version in route:
        translated = translate(translated, version).text
    assert_same(text, translated)


def test_instructions_keep_their_lines_in_a_function_that_was_parsed():
    text = converted_return_object()
    for before, after in zip(text.splitlines(), translate(text, 15).text.splitlines(), strict=False):
        if before.startswith(("  store ", "  ret ", "}")):
            assert before.strip() in after


def resuming(*lines, end="call i1 @llvm.coro.end(ptr %handle, i1 false)"):
    """A coroutine that resumes another one in `lines`, which end with the suspend %second."""
    body = "\n".join(lines)
    return f"""
        define ptr @outer(ptr %other) presplitcoroutine {{
          %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
          %size = call i64 @llvm.coro.size.i64()
          %memory = call ptr @malloc(i64 %size)
          %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
          %first = call i8 @llvm.coro.suspend(token none, i1 false)
          switch i8 %first, label %end [i8 0, label %one  i8 1, label %end]
        one:
          %printed = call i32 @putchar(i32 49)
          {body}
          switch i8 %second, label %end [i8 0, label %two  i8 1, label %end]
        two:
          call i32 @putchar(i32 %next)
          br label %end
        end:
          {end}
          ret ptr %handle
        }}
        define i32 @main() {{
          %noop = call ptr @llvm.coro.noop()
          %h = call ptr @outer(ptr %noop)
          call void @llvm.coro.resume(ptr %h)
          %done = call i1 @llvm.coro.done(ptr %h)
          br i1 %done, label %finished, label %again
        again:
          call void @llvm.coro.resume(ptr %h)
          ret i32 0
        finished:
          call i32 @putchar(i32 68)
          ret i32 0
        }}
        define ptr @forward(ptr %awaiter, ptr %frame) {{
          ret ptr %awaiter
        }}
        declare ptr @malloc(i64)
        declare i32 @putchar(i32)
    """


NEXT = "%next = add i32 %printed, 1"
SAVE = "%save = call token @llvm.coro.save(ptr %handle)"
RESUME = "call void @llvm.coro.resume(ptr %other)"
TRANSFER = "call void @llvm.coro.await.suspend.handle(ptr %other, ptr %handle, ptr @forward)"
SUSPEND = "%second = call i8 @llvm.coro.suspend(token {}, i1 {})".format
PHI = "br label %joined\njoined:\n%next = phi i32 [ 50, %one ]"


@pytest.mark.parametrize(
    ("lines", "is_transfer", "printed"),
    [
        ([NEXT, SAVE, RESUME, SUSPEND("%save", "false")], True, "12"),
        ([NEXT, SAVE, RESUME, SUSPEND("%save", "true")], True, "1D"),
        ([NEXT, RESUME, SUSPEND("none", "false")], False, "12"),
        ([NEXT, RESUME, SUSPEND("none", "true")], False, "1D"),
        ([NEXT, RESUME, SAVE, SUSPEND("%save", "false")], False, "12"),
        ([SAVE, RESUME, PHI, SUSPEND("%save", "false")], False, "12"),
    ],
    ids=["saved", "saved and final", "no save", "no save and final", "saved later", "a value to spill"],
)
def test_a_resume_is_a_tail_call_only_with_nothing_left_to_store(lines, is_transfer, printed):
    text = resuming(*lines)
    output = split(text)
    assert ("musttail" in output) == is_transfer
    assert run_natively(output) == printed
    assert_same(output, opt(translate(text, 22).text, f"-passes={PIPELINE}").stdout)


def test_the_splitter_stores_its_state_after_a_transfer_without_a_save():
    assert run_natively(split(resuming(NEXT, TRANSFER, SUSPEND("none", "false")))) == "12"


@pytest.mark.parametrize("version", [18, 19, 21])
def test_a_resume_stays_a_call_in_a_spelling_that_18_shares_with_newer_versions(version):
    end = "call i1 @llvm.coro.end(ptr %handle, i1 false, token none)"
    text = resuming(NEXT, SAVE, RESUME, SUSPEND("%save", "false"), end=end)
    assert translate(text, version) == (text, ())
    from_18 = text + '!llvm.ident = !{!0}\n!0 = !{!"clang version 18.1.8"}\n'
    assert ("await.suspend.handle" in translate(from_18, version).text) == (version > 18)


def test_a_transfer_resumes_only_on_its_own_edge_and_in_its_funclet():
    text = """
        define void @f(ptr %p, i1 %c) personality ptr @__CxxFrameHandler3 {
          invoke void @g() to label %done unwind label %cleanup
        cleanup:
          %pad = cleanuppad within none []
          br i1 %c, label %transfer, label %shared
        transfer:
          invoke void @llvm.coro.await.suspend.handle(ptr %p, ptr %p, ptr @wrapper) [ "funclet"(token %pad) ]
              to label %shared unwind label %outer
        shared:
          cleanupret from %pad unwind label %outer
        outer:
          %last = cleanuppad within none []
          cleanupret from %last unwind to caller
        done:
          ret void
        }
        declare void @g()
        declare ptr @wrapper(ptr, ptr)
        declare i32 @__CxxFrameHandler3(...)
    """
    translated = translate(text, 17).text
    assert_valid(translated, 17)
    assert 'call void @llvm.coro.resume(ptr %next) [ "funclet"(token %pad) ]' in translated


def test_a_local_outside_the_frame_that_is_read_after_a_suspend_stays_the_inputs_fault():
    command = ["clang++-22", "-std=c++20", "-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    source = CORPUS / "reports" / "return-proxy-destroyed-late.cpp"
    text = translate(subprocess.run([*command, source], capture_output=True, text=True, check=True).stdout, 17).text
    verdict = check(text, opt(text, "-passes=default<O1>", version=17).stdout)
    assert (verdict.verdict, verdict.gap) == ("inconclusive", "undefined-input")
