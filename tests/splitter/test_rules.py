import pytest
from click.testing import CliRunner

from benchmarks.growth import many_suspends
from splitter.rules import check
from tests.llvm import CORPUS, compiled
from triage.cli import main

SOUND = many_suspends(2)
RETCON = (CORPUS / "cases" / "retcon-rematerialised-yield.ll").read_text()
BEGIN = "call ptr @llvm.coro.begin(token %id, ptr %memory)"
END = "  call void @llvm.coro.end(ptr %handle, i1 false, token none)\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (" presplitcoroutine", "", [("presplit", "error", 2)]),
        ("  br label %step0", f"  %again = {BEGIN}\n  br label %step0", [("one-begin", "error", 6)]),
        (BEGIN, "getelementptr i8, ptr %memory, i64 0", [("one-begin", "error", 2)]),
        ("i1 false)\n  switch", "i1 true)\n  switch", [("one-final-suspend", "error", 16)]),
        (END, "", [("end-before-return", "error", 28)]),
        (END, END + END, [("one-normal-end", "error", 29)]),
        ("  %size =", "  call i8 @llvm.coro.suspend(token none, i1 false)\n  %size =", [("begin-first", "error", 3)]),
        ("@use(i32 %v0, i32 %v0)", "@use(i32 %v1, i32 %v0)", [("valid-ir", "error", 12)]),
        ("(i32 0, ptr null,", "(i32 0, ptr @next,", [("promise", "error", 2)]),
        ("ptr %memory)\n  br", "ptr null)\n  br", [("frame-memory", "warning", 5)]),
        ("switch i8 %s1", "switch i8 %s0", [("suspend-result", "warning", 16)]),
    ],
)
def test_names_the_broken_rule_and_its_line(old, new, expected):
    assert [finding[:3] for finding in check(SOUND.replace(old, new))] == expected


def test_a_yield_of_the_wrong_type_breaks_the_abis_rules():
    wrong = RETCON.replace("@llvm.coro.suspend.retcon.i1(", "@llvm.coro.suspend.retcon.i1(i64 1, ")
    assert {finding.rule for finding in check(wrong)} == {"abi-arguments"}


@pytest.mark.parametrize(("callee", "rules"), [("touch", ["address-before-begin"]), ("fill", [])])
def test_warns_of_an_address_that_a_function_may_keep_from_before_begin(callee, rules):
    text = SOUND.replace("  %id =", f"  %x = alloca i32\n  call void @{callee}(ptr %x)\n  %id =")
    text = text.replace("woken0:", "woken0:\n  call void @touch(ptr %x)")
    text += "define void @fill(ptr %p) {\n  store i32 1, ptr %p\n  ret void\n}\n"
    assert [finding.rule for finding in check(text)] == rules


def test_finds_no_error_in_the_corpus():
    texts = [path.read_text() for path in CORPUS.glob("*/*.ll")] + [compiled("exceptions", "-O2", "-g")]
    assert [finding for text in texts for finding in check(text) if finding.severity == "error"] == []


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("", "", 0, ""),
        ("ptr %memory)\n  br", "ptr null)\n  br", 0, "<stdin>:5: warning: in @f: the memory for the frame is null"),
        (END, "", 1, "<stdin>:28: error: in @f: after a suspend, this returns without passing coro.end"),
        ("ret ptr", "rett ptr", 2, "<stdin>:29:"),
    ],
)
def test_the_command_exits_by_the_worst_finding(old, new, status, said):
    result = CliRunner().invoke(main, ["check", "-"], input=SOUND.replace(old, new))
    assert result.exit_code == status and result.output.startswith(said)
