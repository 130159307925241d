import gzip

import pytest

from splitter.ir.errors import IRError
from tests.llvm import CORPUS, PIPELINE, assert_valid, opt
from triage import intake
from triage.intake import syntax
from triage.sandbox.limits import Limits

CLEAN = (CORPUS / "cases/dynamic-alloca-between-suspends.ll").read_text()
FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "trailing spaces": CLEAN.replace("\n", " \t \n"),
    "no last newline": CLEAN.rstrip(),
    "blank lines around": f"\n \n{CLEAN}\n\n\x1a",
    "copied from a page": CLEAN.replace("\n  ", "\n\xa0\xa0"),
    "colours": CLEAN.replace("define", "\x1b[1;34mdefine\x1b[0m"),
    "fence": f"```llvm\n{CLEAN}```\n",
    "unclosed fence": f"~~~\n{CLEAN}",
    "issue": f"```\n  %a = add i32 1, 1\n```\nfrom\n```c++\nco_return 1;\n```\non\n````ll\n{CLEAN}````\nThanks",
    "banner": f"$ opt -print-before=coro-split\n*** IR Dump Before CoroSplitPass on (task) ***\n{CLEAN}",
    "banner as a comment": f"; *** IR Dump Before CoroSplitPass on (task) ***\n{CLEAN}",
    "banner in a fence": f"```\n*** IR Dump Before CoroSplitPass on (task) ***\n{CLEAN}```",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_text(read, form):
    report = read(FORMS[form], "report.ll.txt")
    assert (report.text, report.passes) == (CLEAN, PIPELINE)


def test_a_dump_is_taken_without_the_crash_that_follows_it(read):
    printed = opt(CLEAN, f"-passes={PIPELINE}", "-print-before=coro-split", "-print-module-scope", version=17).stderr
    assert "LLVM ERROR" in printed
    assert_valid(read(printed).text, 17)


def test_bytes_that_are_not_utf_8_keep_their_meaning(read):
    text = read(b'; r\xe9duit\n@s = constant [2 x i8] c"\xe9\xa0"\n').text
    assert 'c"\\E9\\A0"' in opt(text).stdout


def test_a_space_that_does_not_break_stays_in_a_string(read):
    assert '"\xa0"' in read('@s = constant [2 x i8] c"\xa0"\n').text


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        ("", "empty", 0),
        (" \r\n", "empty", 0),
        ("; RUN: opt\n", "nothing but comments", 0),
        ("\n<html>", "not LLVM IR.*'<html>'", 2),
        (b"\x7fELF\0\0\1", "neither text nor bitcode", 1),
        (CLEAN.encode("utf-16-le"), "UTF-16", 1),
        (CLEAN.encode("utf-16")[:-1], "damaged", 0),
        (gzip.compress(CLEAN.encode()), "gzip archive", 0),
        ("```\n@a = global i8 1\n```\n```\n@a = global i8 2\n```\n", "several blocks of IR, at lines 1, 4", 4),
        ("*** IR Dump ***\ndefine i8 @f()\n*** IR Dump ***\ndefine i1 @f()", "several IR dumps, at lines 1, 3", 3),
    ],
)
def test_what_cannot_be_a_case_is_refused_with_its_cause(read, data, cause, line):
    with pytest.raises(IRError, match=cause) as raised:
        read(data)
    assert raised.value.line == line


def test_a_file_past_the_size_limit_is_refused(read, registry, tmp_path):
    limits = Limits(file_size=len(CLEAN))
    assert read(CLEAN, limits=limits).text == CLEAN
    (tmp_path / "large.ll").write_text(f"{CLEAN}\n")
    with pytest.raises(IRError, match="larger than the limit"):
        intake.read_file(tmp_path / "large.ll", registry=registry, limits=limits)


def test_nesting_is_limited_outside_strings_and_comments(read):
    def nested(depth):
        return f'; {"(" * 300}\n@s = constant [300 x i8] c"{"[" * 300}"\n%t = type {"{" * depth}{"}" * depth}\n'

    assert read(nested(200)).text == nested(200)
    with pytest.raises(IRError, match="line 3: brackets are nested deeper than the limit of 200"):
        read(nested(201))


def test_a_syntax_error_has_the_line_of_the_file(read, registry):
    report = read("See:\n\n```\ndefine void @f() {\n  rett void\n}\n```\n")
    with pytest.raises(IRError) as raised:
        syntax.check(report.text, registry, first_line=report.first_line)
    assert raised.value.diagnostic("issue.md") == "issue.md:5:3: error: expected instruction opcode"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "define webkit_jscc void @only_old_versions_read_this() {\n  ret void\n}\n",
        "define i32 @parses_but_is_invalid() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n",
    ],
)
def test_what_some_llvm_parses_is_no_syntax_error(registry, text):
    assert syntax.check(text, registry) is None


def test_many_texts_are_looked_at_in_one_go():
    assert syntax.surely_parse([CLEAN, "@g = nonsense", CLEAN]) == [True, False, True]


def test_spaces_at_the_end_of_a_line_stay_in_a_string(read):
    assert read('; a " \n@s = constant [3 x i8] c"a \n" \n').text == '; a "\n@s = constant [3 x i8] c"a \n"\n'
