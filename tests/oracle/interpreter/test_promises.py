"""Outputs that compute the right values when run as written, and are wrong all the same."""

import pytest

from tests.llvm import CORPUS, opt, opt_split, run_natively
from tests.oracle.modules import broken, coroutine
from triage.oracle import check

METADATA = """
!90 = !{!"root"}
!91 = !{!"float", !90, i64 0}
!92 = !{!91, !91, i64 0}
!93 = distinct !{!93}
!94 = distinct !{!94, !93}
!95 = !{!94}
"""
TEXT = coroutine(
    early="%local = alloca i32",
    start="%null = inttoptr i32 0 to ptr\n%p = freeze ptr %null\n%forty = call i32 @forty()\nstore i32 1, ptr %local",
    resumed="call void @show(i32 %forty)\ncall void @use(ptr %p)\nstore volatile i32 3, ptr @port\n"
    "store volatile i32 4, ptr @port\n%unused = load volatile i32, ptr %local",
    rest="define i32 @forty() {\nret i32 40\n}\n@port = global i32 0",
)
FORTY, POINTER = r"%forty\S* = load i32.*", r"%p\S* = load ptr.*"


def changed(pattern, replacement, function="@f.resume"):
    output = broken(opt_split(TEXT), function, pattern, replacement) + METADATA
    assert opt(output, "-passes=verify").returncode == 0
    return check(TEXT, output)


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        (POINTER, r"\g<0>, !nonnull !{}", "@use(undef)"),
        (POINTER, r"\g<0>, !nonnull !{}, !noundef !{}", "promised to be nonnull"),
        (POINTER, r"\g<0>, !dereferenceable !{i64 4}", "promised to be dereferenceable"),
        (FORTY, r"\g<0>, !range !{i32 0, i32 8}, !noundef !{}", "promised to be in a range"),
        (r"@show\(i32", "@show(i32 noundef range(i32 0, 8)", "promised to be in a range"),
        (r"@use\(ptr", "@use(ptr noundef nonnull", "promised to be nonnull"),
        (r"dereferenceable\(\d+\)", "dereferenceable(4096)", "promised to be dereferenceable"),
        (r"@free\(ptr", "@free(ptr noundef align 4096", "promised to be aligned"),
        (r"call void @show", "call coldcc void @show", "calling convention"),
        (r"store volatile i32 3.*", "", "volatile"),
        (r"store volatile i32 3", "store i32 3", "volatile"),
        (r"store volatile i32 3", "store volatile i32 5", "volatile"),
        (r"%unused = load volatile.*", "", "volatile"),
        (r"(%forty\S* = load) i32", r"\1 volatile i32", "volatile"),
    ],
)
def test_a_false_promise_or_a_changed_access_is_a_difference(pattern, replacement, words):
    verdict = changed(pattern, replacement)
    assert verdict.verdict == "different"
    assert words in verdict.message


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(FORTY, r"\g<0>, !range !{i32 0, i32 64}, !noundef !{}"), (r"@use\(ptr", "@use(ptr noundef align 64")],
)
def test_a_true_promise_is_the_same(pattern, replacement):
    assert changed(pattern, replacement).verdict == "same"


@pytest.mark.parametrize(
    ("pattern", "replacement", "word"),
    [
        (FORTY, r"\g<0>, !invariant.load !{}", "!invariant.load"),
        (FORTY, r"\g<0>, !tbaa !92", "!tbaa"),
        (FORTY, r"\g<0>, !noalias !95", "!noalias"),
        (FORTY, r"\g<0>, !alias.scope !95", "!alias.scope"),
        (r"@use\(ptr", "@use(ptr captures(none)", "captures(none)"),
        (r"call void @show.*", r"\g<0> memory(argmem: readwrite, inaccessiblemem: readwrite)", "memory"),
        (r"\(ptr noundef", "(ptr readonly noundef", "readonly"),
        (r"\(ptr noundef", "(ptr dead_on_return noundef", "dead_on_return"),
        (r" personality", " nofree personality", "nofree"),
    ],
)
def test_a_new_promise_that_cannot_be_checked_is_not_the_same(pattern, replacement, word):
    verdict = changed(pattern, replacement)
    assert verdict.verdict == "inconclusive"
    assert f"adds {word}" in verdict.message


def test_a_part_has_the_convention_that_the_holder_of_its_handle_calls_with():
    output = opt_split(TEXT).replace("fastcc void @f.destroy", "preserve_allcc void @f.destroy")
    assert "calling convention" in check(TEXT, output).message


def probe(name):
    return [(CORPUS / "probes" / f"{name}{side}.ll").read_text() for side in ("", ".after")]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("calling-convention", "different"), ("false-nonnull", "different"), ("false-invariant-load", "inconclusive")],
)
def test_a_wrong_output_of_a_probe_is_not_the_same(name, verdict):
    assert check(*probe(name)).verdict == verdict


@pytest.mark.parametrize("name", ["false-nonnull", "false-invariant-load"])
def test_the_optimiser_acts_on_such_a_promise(name):
    before, after = probe(name)
    assert run_natively(opt(after, "-passes=default<O2>").stdout) != run_natively(opt_split(before))


def test_an_inalloca_argument_has_to_stay_on_the_stack():
    text = coroutine(
        start="%arguments = alloca inalloca <{ i32 }>\nstore i32 1, ptr %arguments",
        resumed="call void @take(ptr inalloca(<{ i32 }>) %arguments)",
        rest="declare void @take(ptr inalloca(<{ i32 }>))",
    )
    assert "inalloca" in check(text, opt_split(text)).message


def test_an_inalloca_parameter_does_not_outlast_the_ramp():
    text = coroutine(
        parameters="ptr inalloca(<{ i32 }>) %arguments",
        resumed="%v = load i32, ptr %arguments\ncall void @show(i32 %v)",
    )
    assert check(text, opt_split(text)).verdict == "inconclusive"
