import pytest

from splitter.ir.errors import IRError
from tests.llvm import PIPELINE, opt

BODY = "define void @f() {\n  ret void\n}\n"


@pytest.mark.parametrize(
    ("header", "passes"),
    [
        ("; RUN: opt < %s -passes='cgscc(coro-split),dce' -S | FileCheck %s -passes=no", "cgscc(coro-split),dce"),
        ('; RUN: not --crash opt-19 %s --passes="default<O2>" 2>&1|FileCheck %s', "default<O2>"),
        ("; RUN: opt -S -passes coro-early %s", "coro-early"),
        ("; RUN: opt -S \\\n; RUN:   -O1 %s", "default<O1>"),
        ("; RUN: opt -passes='coro-early,\\\n; RUN:  cgscc(coro-split)' %s", "coro-early,cgscc(coro-split)"),
        ("; RUN: opt -passes=verify %s\n; RUN: sed s/a/b/ %s | opt -O0\n; RUN: opt -O3 %s", "default<O0>"),
        ("; RUN: opt -coro-early -coro-split %s", PIPELINE),
        ("; RUN: llc -O2 %s", PIPELINE),
        ("; RUN: opt -passes='unclosed", PIPELINE),
    ],
)
def test_the_pipeline_comes_from_the_run_line(read, header, passes):
    assert read(f"{header}\n{BODY}").passes == passes


@pytest.mark.parametrize("typed", ["default<O2>", " -passes='default<O2>' ", "-O2"])
def test_a_pipeline_that_is_asked_for_comes_first(read, typed):
    assert read(f"; RUN: opt -passes=gvn %s\n{BODY}", passes=typed).passes == "default<O2>"


def test_nothing_else_is_taken_and_nothing_is_run(read, tmp_path):
    report = read(f"; RUN: touch {tmp_path}/ran; opt -load-pass-plugin=x.so -passes=gvn -o {tmp_path}/out %s\n{BODY}")
    assert report.passes == "gvn"
    assert report.notes[-1] == "Not taken from the RUN line: -load-pass-plugin=x.so"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("passes", ["gvn$(id)", "gvn`id`", "cgscc(gvn", "a/b", "gvn\0", "x" * 30_000])
def test_what_is_no_pipeline_is_refused(read, passes):
    with pytest.raises(IRError, match="pipeline"):
        read(BODY, passes=passes)


@pytest.mark.parametrize("between", ["", "\n", 'target triple = "x86_64"\n'])
def test_the_triple_goes_into_the_text_and_moves_no_line(read, between):
    saved = f"; RUN: opt -mtriple=wasm32-unknown-unknown -O0 %s\n{between}{BODY}"
    text = read(saved).text
    assert 'target triple = "wasm32-unknown-unknown"' in opt(text).stdout
    assert text.count("\n") == saved.count("\n")
    assert read(text).text == text


def test_a_triple_cannot_bring_text_into_the_module(read):
    with pytest.raises(IRError, match="line 1: the RUN line's triple"):
        read(f"; RUN: opt -mtriple='x\" @g = global i8 0' %s\n{BODY}")


def test_a_run_line_may_use_definitions(read):
    head = (
        "; DEFINE: %{level} = O1\n; DEFINE: %{split} = opt -S \\\n; DEFINE:   -passes='default<%{level}>'\n"
        "; REDEFINE: %{level} = O3\n; RUN: %{split} %s | FileCheck %s\n"
    )
    assert read(f"{head}declare void @f()\n").passes == "default<O3>"


def test_the_run_line_of_cpp_gives_its_flags(read):
    source = "// RUN: %clang_cc1 -triple aarch64-linux-gnu -std=c++20 \\\n// RUN:   -emit-llvm %s -o - | FileCheck %s\n"
    assert str(read(source, "test.cpp").unit.flags) == "-std=c++20 -O0 --target=aarch64-linux-gnu -fno-exceptions"
