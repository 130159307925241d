import signal

from click.testing import CliRunner

from tests.llvm import CORPUS, PIPELINE, opt
from triage.cli import main

FAILING = CORPUS / "cases" / "dynamic-alloca-between-suspends.ll"
MESSAGE = "Coroutines cannot handle non static allocas yet"


def reduce(*arguments, input=None):
    return CliRunner().invoke(main, ["reduce", *map(str, arguments)], input=input)


def test_writes_a_test_that_names_its_fault_and_its_pipeline(tmp_path):
    passes = "coro-early,cgscc(coro-split)"
    result = reduce(FAILING, "--impl", "opt-21", "--passes", passes, "-o", tmp_path / "small.ll")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "75 lines became" in result.stderr

    text = (tmp_path / "small.ll").read_text()
    assert text.startswith(f"; On opt-21: fatal-error: {MESSAGE}\n; RUN: opt -S -passes='{passes}' %s\n")
    assert MESSAGE in opt(text, f"-passes={passes}", version=21).stderr
    assert reduce("-", "--impl", "opt-21", input=text).stdout == text


def test_exits_1_and_writes_nothing_if_it_does_not_fail(tmp_path):
    passing = reduce(CORPUS / "cases" / "alias-gep-before-begin.ll", "-o", tmp_path / "small.ll")
    assert passing.exit_code == 1 and "does not fail on opt-22" in passing.stderr
    otherwise = reduce(FAILING, "--signature", "dominate", "-o", tmp_path / "small.ll")
    assert otherwise.exit_code == 1 and MESSAGE in otherwise.stderr
    assert list(tmp_path.iterdir()) == []


def test_exits_2_on_a_wrong_call_or_an_unusable_file(tmp_path):
    assert reduce(FAILING, "--impl", "opt-3").exit_code == 2
    assert reduce(FAILING, "-o", tmp_path / "missing" / "small.ll").exit_code == 2
    broken = reduce("-", input="define void @f() {\n  retire void\n}\n")
    assert broken.exit_code == 2 and "<stdin>:2:" in broken.stderr

    copy = tmp_path / "case.ll"
    copy.write_text(FAILING.read_text())
    assert reduce(copy, "-o", copy).exit_code == 2
    assert copy.read_text() == FAILING.read_text()


def test_ctrl_c_keeps_the_best_so_far(tmp_path, monkeypatch):
    from triage.reduce.search import ModuleSearch

    take = ModuleSearch._take

    def interrupted(search, step):
        if step.name == "instructions":
            signal.raise_signal(signal.SIGINT)
        take(search, step)

    monkeypatch.setattr(ModuleSearch, "_take", interrupted)
    result = reduce(FAILING, "-o", tmp_path / "small.ll")
    text = (tmp_path / "small.ll").read_text()
    assert result.exit_code == 130 and "@main" not in text
    assert MESSAGE in opt(text, f"-passes={PIPELINE}").stderr


def test_cpp_with_a_header_becomes_one_file_that_carries_its_flags(tmp_path):
    (tmp_path / "task.h").write_text((CORPUS / "reports/consteval-await-suspend.cpp").read_text())
    (tmp_path / "a.cpp").write_bytes(b'\xef\xbb\xbf#include "task.h"\r\nint unrelated() { return SIZE; }\r\n')
    result = reduce(tmp_path / "a.cpp", "--flags", "-O1 -DSIZE=2", "--impl", "opt-22", "-o", tmp_path / "small.cpp")
    assert result.exit_code == 0, result.stderr

    text = (tmp_path / "small.cpp").read_text()
    assert "// RUN: %clangxx -std=c++20 -O1 -c %s -o %t\n\n#include <coroutine>\n" in text
    assert "consteval" in text and "unrelated" not in text and text.count("\n") < 25


def test_ir_cannot_be_reduced_as_cpp(tmp_path):
    result = reduce(FAILING, "-o", tmp_path / "small.cpp")
    assert result.exit_code == 2 and "is IR" in result.stderr
