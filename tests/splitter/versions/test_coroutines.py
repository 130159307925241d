"""coro.end, the ramp, await.suspend and lifetime markers: the rewrites on which a verdict most depends."""

import re
import subprocess
from pathlib import Path

import pytest

from splitter.versions import UntranslatableError, translate
from tests.llvm import CORPUS, PIPELINE, VERSIONS, assert_valid, compiled, opt, opt_split, run_natively


def from_clang(source):
    unsplit = ["-std=c++20", "-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    return subprocess.run(["clang++-22", *unsplit, source], capture_output=True, text=True, check=True).stdout


def prints(text, version):
    return run_natively(translate(opt_split(translate(text, version).text, version), 22, exact=False).text)


def function(*lines):
    return "define void @f(ptr %p, i1 %c) {\n" + "\n".join(lines) + "\n  ret void\n}\n"


@pytest.mark.parametrize("version", VERSIONS)
def test_coro_end_keeps_its_funclet_bundle_through_any_spelling(version):
    text = (CORPUS / "cases" / "funclet-coro-end-with-unwind-dest.ll").read_text()
    there = translate(text, version).text
    for translated, reader in [(there, version), (translate(there, 22).text, 22)]:
        assert opt(translated, version=reader).stdout.count('"funclet"') == text.count('"funclet"') > 0


@pytest.mark.parametrize("route", [(22,), (19,), (22, 15), (22, 19, 22)])
def test_the_result_of_coro_end_keeps_its_meaning(route):
    case = CORPUS / "cases" / "destroy-after-unwinding-coro-end.ll"
    text = case.read_text()
    for version in route:
        text = translate(text, version).text
    assert prints(text, 20) == prints(case.read_text(), 20) == case.with_suffix(".stdout").read_text()


def test_a_used_result_comes_from_is_in_ramp():
    old = function("%done = tail call noundef i1 @llvm.coro.end(ptr null, i1 true) nounwind", "store i1 %done, ptr %p")
    assert translate(old, 22).text.split("\n")[1] == (
        "tail call void @llvm.coro.end(ptr null, i1 true, token none) nounwind"
        "  %in.ramp.t.1 = call i1 @llvm.coro.is_in_ramp()  %done = xor i1 %in.ramp.t.1, true"
    )


def test_implied_numbers_survive_the_loss_of_a_result():
    old = function("call i1 @llvm.coro.end(ptr null, i1 false)", "add i8 1, 2", "store i8 %2, ptr %p")
    assert "store i8 3" in opt(translate(old, 22).text, "-passes=instsimplify").stdout


@pytest.mark.parametrize("version", [15, 18, 22])
def test_async_ends_and_spelled_out_types(version):
    text = function("call void (ptr, i1, ...) @llvm.coro.end.async(ptr %p, i1 false)") + function(
        "call i1 (ptr, i1) @llvm.coro.end(ptr %p, i1 false)"
    ).replace("@f", "@g")
    assert_valid(translate(text, version).text, version)


@pytest.mark.parametrize("version", [15, 18])
def test_symmetric_transfer_stays_a_tail_call_in_older_versions(version):
    expected = (CORPUS / "programs" / "symmetric_transfer.stdout").read_text()
    assert prints(compiled("symmetric_transfer", "-O2"), version) == expected


def test_symmetric_transfer_stays_a_tail_call_in_newer_versions():
    text = translate(compiled("symmetric_transfer", "-O2"), 16).text
    assert prints(text, 22) == (CORPUS / "programs" / "symmetric_transfer.stdout").read_text()
    after_coro_early = opt(text, "-passes=coro-early", version=16).stdout
    transfers = translate(after_coro_early, 19).text.count("call void @llvm.coro.await.suspend.handle")
    assert transfers == opt_split(text, 16).count("musttail") > 0


def test_await_suspend_of_each_kind_runs_on_older_versions():
    expected = (CORPUS / "programs" / "await_suspend_kinds.stdout").read_text()
    assert prints(compiled("await_suspend_kinds", "-O2", "-g"), 17) == expected


@pytest.mark.parametrize(
    ("handle", "on_suspend", "elsewhere", "transfers"),
    [
        ("%p", "", "", True),
        ("%frame", "", "", False),
        ("%p", "store i8 0, ptr %p", "", False),
        ("%p", "", "declare void @g(ptr captures(none))", False),
        ("%p", "", "; void @llvm.coro.end", True),
    ],
    ids=["plain", "of itself", "with work left to do", "in newer IR", "with newer IR in a comment"],
)
def test_which_resumes_are_transfers(handle, on_suspend, elsewhere, transfers):
    text = function(
        "%frame = call ptr @llvm.coro.begin(token none, ptr null)",
        "%save = call token @llvm.coro.save(ptr null)",
        f"call void @llvm.coro.resume(ptr {handle})",
        "%s = call i8 @llvm.coro.suspend(token %save, i1 false)",
        "switch i8 %s, label %suspend [ i8 0, label %end ]",
        f"suspend: {on_suspend} br label %end",
        "end: call i1 @llvm.coro.end(ptr null, i1 false)",
    )
    assert ("await.suspend.handle" in translate(text + elsewhere, 22).text) == transfers


@pytest.mark.parametrize("pipeline", [PIPELINE, "default<O2>"])
@pytest.mark.parametrize(
    ("program", "version", "expected"),
    [
        ("late_conversion.cpp", 15, "converted\n7\nconverted\n1\n"),
        ("late_conversion.cpp", 20, "converted\n7\nconverted\n1\n"),
        ("late_conversion_and_transfer.cpp", 16, "499999500000\n"),
        ("late_conversion_and_transfer.cpp", 18, "499999500000\n"),
    ],
)
def test_is_in_ramp_before_the_end_becomes_a_flag(program, version, expected, pipeline):
    text = translate(from_clang(Path(__file__).with_name(program)), version).text
    split = opt(text, f"-passes={pipeline}", version=version).stdout
    assert run_natively(translate(split, 22, exact=False).text) == expected


@pytest.mark.parametrize("version", [15, 16, 17])
def test_an_alloca_that_is_marked_so_stays_out_of_the_frame(version):
    text = from_clang(Path(__file__).with_name("late_conversion.cpp"))
    assert re.search(r"alloca %struct.Early, align 8, !coro.outside.frame", text)
    (frame,) = re.findall(r"Frame = type .*", opt_split(translate(text, version).text, version))
    assert "Early" not in frame


def test_without_a_coro_end_outside_frame_is_dropped_only_where_it_does_not_matter():
    def coroutine(use):
        return function(
            "%x = alloca [2 x i8], !coro.outside.frame !{}",
            "%y = getelementptr i8, ptr %x, i64 1",
            "%s = call i8 @llvm.coro.suspend(token none, i1 false)",
            f"br label %next  next: store i8 0, ptr {use}",
        )

    assert "outside" not in translate(coroutine("%p"), 17).text
    with pytest.raises(UntranslatableError, match=r"!coro\.outside\.frame on %x"):
        translate(coroutine("%y"), 17)


def test_a_marker_on_a_cast_moves_to_its_alloca():
    text = function(
        "%x = alloca { i8, i8 }, addrspace(5)",
        "%cast = addrspacecast ptr addrspace(5) %x to ptr",
        "%first = getelementptr inbounds { i8, i8 }, ptr %cast, i64 0, i32 0",
        "call void @llvm.lifetime.start.p0(i64 2, ptr %first)",
    )
    translated = translate(text + "declare void @llvm.lifetime.start.p0(i64, ptr)", 22).text
    assert "call void @llvm.lifetime.start.p5(ptr addrspace(5) %x)" in opt(translated).stdout


@pytest.mark.parametrize(
    ("pointer", "markers_left"),
    [("getelementptr i8, ptr %x, i64 1", 1), ("bitcast ptr %p to ptr", 1), ("select i1 %c, ptr %x, ptr %p", 0)],
)
def test_other_markers_are_refused_by_22_unless_they_may_be_dropped(pointer, markers_left):
    text = function(
        "%x = alloca i16",
        f"%y = {pointer}",
        "call void @llvm.lifetime.start.p0(i64 1, ptr %y)",
        "call void @llvm.lifetime.end.p0(i64 2, ptr %x)",
    )
    with pytest.raises(UntranslatableError, match=r"line 4: .*lifetime marker on %y"):
        translate(text, 22)
    assert opt(translate(text, 22, exact=False).text).stdout.count("call void @llvm.lifetime") == markers_left
