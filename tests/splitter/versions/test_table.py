"""The table as a whole, against every real opt."""

import re
from pathlib import Path

import pytest

from splitter.versions import UntranslatableError, translate
from tests.llvm import CORPUS, VERSIONS, assert_valid, opt

NEWEST = Path(__file__).with_name("newest.ll").read_text()
OLDEST = Path(__file__).with_name("oldest.ll").read_text()


def test_the_samples_are_what_they_claim():
    assert_valid(NEWEST, 22)
    assert_valid(OLDEST, 15)
    assert translate(NEWEST, 22) == (NEWEST, ())
    assert translate(OLDEST, 15) == (OLDEST, ())


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("text", [NEWEST, OLDEST], ids=["newest", "oldest"])
def test_each_version_reads_the_translation_and_needs_no_second_one(text, version):
    translated = translate(text, version).text
    assert_valid(translated, version)
    assert "!DILocalVariable" in opt(translated, version=version).stdout
    assert translate(translated, version).rewrites == ()


@pytest.mark.parametrize("version", [17, 18, 22])
@pytest.mark.parametrize("report", ["async_exceptions.llvm19.ll", "async_exceptions_large.llvm22.ll"])
def test_reports_keep_their_fault_and_their_lines(report, version):
    text = (CORPUS / "reports" / report).read_text()
    translated = translate(text, version).text
    assert_valid(translated, version)
    assert "Broken module" in opt(translated, "-passes=coro-early,cgscc(coro-split)", version=version).stderr
    for before, after in zip(text.splitlines(), translated.splitlines(), strict=False):
        assert before.startswith(("define", "}")) == after.startswith(("define", "}"))


def test_a_version_that_would_drop_the_edges_of_asynchronous_exceptions_is_refused():
    report = (CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text()
    with pytest.raises(UntranslatableError, match="/EHa"):
        translate(report, 16)
    looks_fixed = translate(report, 16, exact=False).text
    assert opt(looks_fixed, "-passes=coro-early,cgscc(coro-split)", version=16).returncode == 0


@pytest.mark.parametrize("version", [15, 16, 19, 22])
def test_what_a_version_reads_stays_in_a_file_of_its_own_spelling(version):
    text = """
        define void @f(i8 %x) !dbg !3 {
          call void @llvm.dbg.value(metadata i8 %x, metadata !4, metadata !DIExpression()), !dbg !DILocation(scope: !3)
          call void @llvm.seh.try.begin(), !annotation !5
          ret void
        }
        declare void @llvm.dbg.value(metadata, metadata, metadata)
        declare void @llvm.seh.try.begin()
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!1, !2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a.c", directory: "/"))
        !1 = !{i32 2, !"Debug Info Version", i32 3}
        !2 = !{i32 2, !"eh-asynch", i32 1}
        !3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
        !4 = !DILocalVariable(name: "x", scope: !3)
        !5 = !{!"for remarks"}
    """
    assert_valid(text, version)
    assert translate(text, version) == (text, ())


def test_newer_arithmetic_is_an_ordinary_call_to_an_older_version():
    text = "define void @f() {\n  %parts = call { double, double } @llvm.modf.f64(double 1.5)\n  ret void\n}\n"
    translation = translate(text, 15)
    assert_valid(translation.text, 15)
    assert "ordinary functions" in translation.rewrites[0].description


@pytest.mark.parametrize(
    ("version", "new", "old"),
    [
        (15, "memory(none)", "readnone"),
        (15, "memory(argmem: read)", "readonly argmemonly"),
        (15, "memory(argmem: read, inaccessiblemem: write)", "inaccessiblemem_or_argmemonly"),
        (15, "memory(write, argmem: none)", "writeonly"),
        (15, "memory(read, argmem: readwrite)", ""),
        (15, "memory(errnomem: write)", "writeonly"),
        (20, "memory(argmem: read, errnomem: write)", "memory(write, argmem: read, inaccessiblemem: none)"),
        (21, "memory(target_mem1: read)", "memory(none, inaccessiblemem: read)"),
    ],
)
def test_memory_effects_never_promise_more(version, new, old):
    assert translate(f"declare void @f() {new}\n", version).text == f"declare void @f() {old}\n"


def test_only_a_full_promise_becomes_nocapture():
    text = "declare void @f(ptr captures(none) %a, ptr captures(address) %b)"
    assert translate(text, 19).text == "declare void @f(ptr nocapture %a, ptr %b)"


def test_removed_constants_keep_their_value():
    text = """
        @g = global i8 0
        define i64 @f() {
          %r = xor i64 or (i64 and (i64 ptrtoint (ptr @g to i64), i64 0), i64 shl (i64 21, i64 1)), 1
          ret i64 %r
        }"""
    assert "ret i64 43" in opt(translate(text, 22).text, "-passes=instsimplify").stdout


def test_three_way_comparisons_keep_their_value():
    body = "".join(
        f"define i8 @f{n}() {{\n%r = call i8 @llvm.{kind}cmp.i8.i32(i32 {a}, i32 1)\nret i8 %r\n}}\n"
        for n, (kind, a) in enumerate([("s", -1), ("u", -1), ("s", 1)])
    )
    folded = opt(translate(body, 15).text, "-passes=instsimplify", version=15).stdout
    assert re.findall(r"ret i8 (\S+)", folded) == ["-1", "1", "0"]


def test_renamed_intrinsics_are_known_to_the_old_version():
    printed = opt(translate(NEWEST, 15).text, version=15).stdout
    declarations = re.findall(r"declare .*@llvm\..*", printed)
    assert len(declarations) > 5
    assert [line for line in declarations if "#" not in line] == []  # a known intrinsic gets attributes


def test_the_presplit_attribute_of_older_reports_is_kept_alive():
    text = 'define void @f() "coroutine.presplit"="0" {\n  ret void\n}\n'
    assert translate(text, 15).text == "define void @f() presplitcoroutine {\n  ret void\n}\n"


@pytest.mark.parametrize(
    ("version", "statement", "construct"),
    [
        (17, "%t = call token (...) @llvm.coro.end.results(i8 1)", "llvm.coro.end.results"),
        (19, "%h = call ptr @llvm.coro.begin.custom.abi(token none, ptr null, i32 0)", "llvm.coro.begin.custom.abi"),
        (23, "call void @llvm.coro.unheard.of(ptr null)", "llvm.coro.unheard.of"),
        (22, "%v = freeze b8 1", "the byte type b8"),
        (18, "%t = call i64 @llvm.readsteadycounter()", "llvm.readsteadycounter"),
        (19, "%v = atomicrmw usub_sat ptr null, i32 1 seq_cst", "usub_sat"),
        (18, "call preserve_nonecc void @f()", "preserve_nonecc"),
        (17, "%v = add <vscale x 2 x i8> zeroinitializer, splat (i8 1)", "splat"),
        (17, "%v = freeze <99999999 x i8> splat (i8 1)", "splat"),
        (22, "store { i64 } { i64 zext (i8 ptrtoint (ptr @f to i8) to i64) }, ptr null", "zext"),
    ],
)
def test_what_cannot_be_expressed_is_named_with_its_line(version, statement, construct):
    with pytest.raises(UntranslatableError) as raised:
        translate(f"define void @f() {{\n\n  {statement}\n  ret void\n}}\n", version)
    assert construct in raised.value.message and f"LLVM {version}" in raised.value.message
    assert (raised.value.line, raised.value.column) == (3, 3)


def test_a_removed_constant_in_a_global_is_refused():
    with pytest.raises(UntranslatableError, match=r"line 2: .*constant expression mul"):
        translate("@a = global i8 0\n@b = global i64 mul (i64 ptrtoint (ptr @a to i64), i64 3)", 21)


def test_unknown_intrinsics_pass_where_they_may_be_known():
    text = "define void @f() {\n  call void @llvm.coro.unheard.of(ptr null)\n  ret void\n}\n"
    assert translate(text, 24).text == translate(text, 22, exact=False).text == text
    assert translate("declare void @llvm.coro.unheard.of(ptr)", 22).rewrites == ()


def test_unsupported_versions_are_refused():
    with pytest.raises(UntranslatableError, match="oldest is 15"):
        translate("", 14)
