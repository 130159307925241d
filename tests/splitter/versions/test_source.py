"""Layout, strings and comments make no difference to any rewrite."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitter.ir.errors import IRError
from splitter.versions import name_values, translate
from tests.llvm import CORPUS, VERSIONS, assert_valid, opt

SAMPLES = {
    "newest": Path(__file__).with_name("newest.ll").read_text(),
    "oldest": Path(__file__).with_name("oldest.ll").read_text(),
    "funclets": (CORPUS / "cases" / "funclet-coro-end-with-unwind-dest.ll").read_text(),
    "report": (CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text(),
}


def outside_strings(change):
    def relaid(text):
        pieces = re.split(r'("[^"]*"|;.*|/\*[^*]*\*/|\ndefine )', text)
        pieces[::2] = map(change, pieces[::2])
        return "".join(pieces)

    return relaid


LAYOUTS = {
    "tabs": outside_strings(lambda code: code.replace(" ", "\t")),
    "no indentation": lambda text: re.sub(r"(?m)^ +", "", text),
    "a word a line": outside_strings(lambda code: code.replace(" ", ' ; call i1 @llvm.coro.end("\n')),
    "roomy": outside_strings(lambda code: re.sub(r"([(),])", r"  \1  ", code)),
    "tight": outside_strings(lambda code: re.sub(r" ?([(,=]) ?", r"\1", code)),
    "one line a function": lambda text: re.sub(r"\n(?=[ }]|[\w.]+:|\n)", " ", re.sub(r"(?m);[^\"\n]*$", "", text)),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("sample", "version"), [("newest", 15), ("oldest", 22), ("funclets", 22), ("report", 17)])
def test_layout_does_not_matter(sample, version, layout):
    def as_opt_reads(text):
        done = opt(translate(name_values(text), version).text, version=version)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert as_opt_reads(LAYOUTS[layout](SAMPLES[sample])) == as_opt_reads(SAMPLES[sample])


@pytest.mark.parametrize("version", [15, 22])
def test_strings_comments_and_names_are_never_rewritten(version):
    bait = "i8* or disjoint memory(none) captures(none) #dbg_value( %5 call i1 @llvm.coro.end(ptr null, i1 0) ; /*"
    lines = [
        f'@"{bait}" = constant [{len(bait)} x i8] c"{bait}" ; "{bait}',
        "@writable = global i8 0",
        f'!named = !{{!0}}  !0 = !{{!"{bait}"}}',
        "define void @range(ptr %captures) {",
        "splat:",
        f'  %"{bait}" = alloca i8',
        "  br label %atomGroup",
        "atomGroup:",
        "  ret void",
        "}",
        "declare void @needs.work(i8*, ptr captures(none))",
    ]
    translation = translate("\n".join(lines), version)
    assert translation.text.split("\n")[:10] == lines[:10]
    assert {rewrite.lines for rewrite in translation.rewrites} == {(11,)}
    assert_valid(translation.text, version)


def test_a_string_may_span_lines():
    translation = translate('@s = constant [7 x i8] c"a\ni8* \n" ; after\n@p = global i8* null ; last\n', 22)
    assert translation.text == '@s = constant [7 x i8] c"a\ni8* \n" ; after\n@p = global ptr null ; last\n'
    assert translation.rewrites[0].lines == (4,)


def test_an_intrinsic_in_quotes_is_still_that_intrinsic():
    assert translate('declare i1 @"llvm.coro.end"(ptr, i1)', 22).text == "declare void @llvm.coro.end(ptr, i1, token)"


def test_rewrites_say_what_and_where():
    (one,) = translate("\ndeclare void @f(ptr writable)", 17).rewrites
    (many,) = translate("declare void @f(ptr writable)\n" * 12, 17).rewrites
    assert str(one) == "writable is dropped (line 2)"
    assert str(many) == "writable is dropped (12 places: lines 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, …)"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["newest", "oldest", "funclets"]), st.sampled_from(VERSIONS), st.data())
def test_damaged_input_raises_only_ir_errors_and_keeps_its_lines(sample, version, data):
    text = SAMPLES[sample]
    start, end, place = (data.draw(st.integers(0, len(text))) for _ in range(3))
    text = text[:place] + text[start:end][:200] + text[place + data.draw(st.integers(0, 30)) :]
    try:
        translated = translate(name_values(text), version).text
    except IRError as error:
        assert 0 < error.line <= text.count("\n") + 1
    else:
        assert translated.count("\n") >= text.count("\n")
