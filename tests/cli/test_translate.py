from click.testing import CliRunner

from tests.llvm import CORPUS, assert_valid
from triage.cli import main

REPORT = CORPUS / "reports" / "async_exceptions.llvm19.ll"


def translate(*arguments, input=None):
    return CliRunner().invoke(main, ["translate", *map(str, arguments)], input=input)


def test_prints_the_translation_and_on_request_the_rewrites():
    quiet, explained = translate("--to", 22, REPORT), translate("--to", 22, "--explain", REPORT)
    assert (quiet.exit_code, quiet.stderr) == (0, "")
    assert_valid(quiet.stdout, 22)
    assert explained.stdout == quiet.stdout
    assert "llvm.coro.end returns nothing" in explained.stderr


def test_exits_1_with_the_construct_and_its_line_in_the_file():
    result = translate("--to", 18, "-", input="Look:\n```llvm\ndeclare preserve_nonecc void @f()\n```\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == "<stdin>:3:1: error: LLVM 18 cannot express preserve_nonecc: it came with LLVM 19\n"


def test_exits_2_on_a_wrong_call_or_an_unusable_file():
    assert translate("--to", 14, REPORT).exit_code == 2
    assert translate("--to", 22, "-", input="").exit_code == 2
    unclosed = translate("--to", 22, "-", input="\ndeclare i1 @llvm.coro.end(ptr, i1\n")
    assert unclosed.exit_code == 2 and "<stdin>:2:" in unclosed.stderr


def test_a_run_lines_pipeline_plays_no_part():
    text = "; RUN: opt -S -passes=%{pipeline} %s\ndeclare void @f()\n"
    assert translate("--to", 22, "-", input=text).stdout == text


def test_a_limit_that_is_no_number_is_a_wrong_call(monkeypatch):
    monkeypatch.setenv("COROTRIAGE_FILE_MB", "plenty")
    result = translate("--to", 22, REPORT)
    assert result.exit_code == 2 and "plenty" in result.stderr
