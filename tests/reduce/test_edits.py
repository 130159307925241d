import random

import pytest

from tests.llvm import CORPUS, assert_valid, compiled
from triage.generate import Variant, generate
from triage.reduce import candidates, steps

COROUTINE = """
define ptr @f(i1 %flag) presplitcoroutine personality ptr @personality {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %needed = call i1 @llvm.coro.alloc(token %id)
  br i1 %needed, label %alloc, label %begin
alloc:
  %size = call i64 @llvm.coro.size.i64()
  %new = call ptr @_Znwm(i64 %size)
  br label %begin
begin:
  %mem = phi ptr [ null, %entry ], [ %new, %alloc ]
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  BODY
  br label %cleanup
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @_ZdlPvm(ptr %frame, i64 8)
  br label %end
end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}
declare i32 @personality(...)
declare ptr @_Znwm(i64)
declare void @_ZdlPvm(ptr, i64)
declare void @show(i32)
declare void @abort() noreturn
"""


def coroutine(body=""):
    return COROUTINE.replace("BODY", body)


def edited(text, step, start=0, stop=10**6):
    candidate = candidates.edited(text, step, start, stop)
    if candidate:
        assert_valid(candidate.text)
    return candidate and candidate.text


def each_edit(text, step):
    return [edited(text, step, index, index + 1) for index in range(candidates.count_edits(text, step))]


def test_the_skeleton_is_not_on_offer():
    assert candidates.count_edits(coroutine(), "instructions") == 0
    assert candidates.count_edits(coroutine(), "suspend points") == 0
    assert candidates.count_edits(coroutine(), "calls") == 0


def test_a_branch_is_never_folded_to_a_null_frame():
    kept = [text for text in each_edit(coroutine(), "blocks") if text]
    assert len(kept) == 1 and "@_Znwm(i64 %size)" in kept[0] and "[ null" not in kept[0]


def test_one_suspend_always_stays():
    second = """%second = call i8 @llvm.coro.suspend(token none, i1 true)
      switch i8 %second, label %end [ i8 0, label %trap i8 1, label %cleanup ]
    trap:
      unreachable
    unused:"""
    assert edited(coroutine(second), "suspend points") is None
    without_final = edited(coroutine(second), "suspend points", 1, 2)
    assert "%second" not in without_final and "unreachable" not in without_final


def test_a_destroyed_coroutine_gets_its_own_copy_of_the_cleanups():
    body = """%second = call i8 @llvm.coro.suspend(token none, i1 false)
      switch i8 %second, label %end [ i8 0, label %resumed i8 1, label %shared ]
    resumed:
      br label %shared
    shared:
      %way = phi i32 [ 0, %resumed ], [ 2, %body ]
      call void @show(i32 %way)
      switch i32 %way, label %out [ i32 0, label %body ]
    out:"""
    text = edited(coroutine(body), "shared cleanups")
    assert "destroy0:\n  call void @show(i32 2)\n  br label %cleanup" in text and "i8 1, label %destroy0" in text


def test_a_used_value_becomes_an_argument_or_else_the_result_of_a_call():
    body = "%x = zext i1 %flag to i32\n call void @show(i32 %x)"
    assert "call void @show(i32 %arg0)" in each_edit(coroutine(body), "values")[-1]
    caller = "define void @main() {\n call ptr @f(i1 true)\n ret void\n}\n"
    called = each_edit(coroutine(body) + caller, "values")[-1]
    assert "@f(i1 %flag)" in called and "call i32 @get.i32()" in called


def test_a_store_stays_for_as_long_as_it_is_read():
    body = "%a = alloca i32\n store i32 7, ptr %a\n %x = load i32, ptr %a\n call void @show(i32 %x)"
    assert edited(coroutine(body), "instructions", 0, 1) is None
    assert "%a" not in edited(coroutine(body), "instructions").replace("%alloc", "")


def test_an_address_is_not_made_to_escape_before_coro_begin():
    holding = "entry:\n %holder = alloca ptr\n %local = alloca i32\n store ptr %local, ptr %holder\n"
    assert edited(coroutine().replace("entry:\n", holding), "values", 0, 1) is None


def test_the_storage_of_a_frame_stands_in_for_no_other_pointer():
    text = edited(generate(1, Variant.RETCON).text, "callers")
    text = text.replace("@task(", "@task(ptr %extra, ").replace("entry:\n", "entry:\n store i8 0, ptr %extra\n", 1)
    merged = edited(text, "arguments")
    assert "store i8 0, ptr %extra" in merged and "ptr %buffer, ptr @continuation" in merged


def test_nothing_is_made_to_run_into_unreachable_or_to_loop_for_ever():
    body = """br i1 %flag, label %stop, label %loop
    stop:
      call void @abort()
      unreachable
    loop:
      br i1 %flag, label %loop, label %out
    out:"""
    assert candidates.count_edits(coroutine(body), "instructions") == 0
    assert "declare void @fail() noreturn" in edited(coroutine(body), "calls")
    assert all("out:" in text or "loop:" not in text for text in each_edit(coroutine(body), "blocks") if text)


def test_an_async_coroutine_keeps_its_context_where_it_is():
    text = generate(2, Variant.ASYNC).text
    for step in ("callers", "functions", "instructions", "values", "unused arguments"):
        text = edited(text, step) or text
    assert "@task(ptr " in text


def test_an_internal_coroutine_is_exported_and_an_alias_resolved():
    text = coroutine().replace("define ptr", "define internal ptr") + "@g = alias ptr (i1), ptr @f\n"
    text += "define void @main() {\n call ptr @g(i1 true)\n ret void\n}\n"
    assert "define ptr @f" in edited(text, "linkage")
    assert "call ptr @f(i1 true)" in edited(text, "aliases")


def test_strings_are_not_taken_for_names_or_metadata():
    string = '@_Z1s = constant [22 x i8] c"@_Z1s, !tbaa !0 ; %x!1"'
    body = "%x = load i32, ptr @_Z1s, !tbaa !0\n call void @show(i32 %x)"
    text = coroutine(body) + string + '\n!0 = !{!1, !1, i64 0}\n!1 = !{!"int", !2, i64 0}\n!2 = !{!"root"}\n'
    text = edited(edited(text, "metadata"), "global names")
    assert string.replace("@_Z1s =", "@global =") in text and text.count("!tbaa") == 1


def test_fields_keep_their_offsets_when_their_types_go():
    body = """%a = alloca %struct.pair
      %b = getelementptr %struct.pair, ptr %a, i64 0, i32 1, i64 2
      store i64 1, ptr %b"""
    layout = 'target datalayout = "e-i64:64"\n%struct.pair = type { i8, [3 x i64] }\n'
    text = edited(layout + coroutine(body), "typed memory")
    assert "alloca [32 x i8], align 8" in text and "i8, ptr %a, i64 24" in text and "struct" not in text


def test_debug_info_goes_whole():
    text = edited(compiled("generator", "-O2", "-g"), "debug info")
    assert "!DI" not in text and "#dbg_" not in text


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_edits_leaves_valid_ir(seed):
    dice = random.Random(seed)
    sources = [generate(seed, variant).text for variant in Variant]
    sources += [path.read_text() for path in sorted(CORPUS.glob("reports/*19.ll"))]
    text = candidates.respelt(sources[seed % len(sources)], 22, False).text
    made = 0
    for step in dice.sample(sorted(steps.BY_NAME.keys() - {"metadata nodes"}), 30):
        if count := candidates.count_edits(text, step):
            start = dice.randrange(count)
            smaller = edited(text, step, start, dice.randint(start + 1, count))
            text, made = smaller or text, made + bool(smaller)
    assert made >= 5
