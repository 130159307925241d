"""Valid modules that front ends seldom write: odd headers, odd targets, and types of great depth."""

import re

import pytest

import splitter
from tests.llvm import assert_valid, opt, run_natively

COROUTINE = """
define ptr @f(i32 %n) {header} {{
entry:
  {early}
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %frame)
  {awaiting}
  %action = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %action, label %end [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  {late}
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %n)
  br label %cleanup
cleanup:
  %freed = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %freed)
  br label %end
end:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  ret ptr %frame
}}

@format = private constant [4 x i8] c"%d \\00"
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @free(ptr)
"""
MAIN = """
define i32 @main() {
  %handle = call ptr @f(i32 7)
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}
"""


def coroutine(header="presplitcoroutine", early="", awaiting="", late=""):
    return COROUTINE.format(header=header, early=early, awaiting=awaiting, late=late)


def split_validly(text, passes=splitter.STANDARD_PIPELINE):
    assert_valid(text)
    output = splitter.split(text, passes)
    assert_valid(output)
    assert "call i8 @llvm.coro.suspend" not in output
    return output


@pytest.mark.parametrize(
    "trailer",
    [
        '!prof !{!"function_entry_count", i64 10}',
        '!prof ! { !"function_entry_count", i64 10 }',
        "!empty !{}",
        '!outer !{!{!"{", !{null}}, !"}"} !other !{null}',
        '!type !{i64 0, !"a"} !type !{i64 8, !"b"}',
        "!self !{ptr @f}",
        '!file !DIFile(filename: "{a}.cpp", directory: "")',
        'section "{" !outer !{!{}}',
        "prefix { i32, {} } { i32 1, {} {} }",
        "prefix <{ i8 }> <{ i8 1 }> !outer !{!{}}",
        "; {\n",
    ],
)
def test_a_header_may_hold_braces(trailer):
    other = f"define void @other() {trailer} {{\n  ret void\n}}\n"
    split_validly(other + coroutine(f"presplitcoroutine {trailer}") + MAIN)


def test_so_may_an_attachment():
    late = 'br i1 true, label %on, label %on, !prof !{!"branch_weights", i32 1, i32 9}\non:'
    assert run_natively(split_validly(coroutine(late=late) + MAIN)) == "7 "


def test_so_may_a_declaration():
    declaration = 'declare !other !{!"a", ptr @free} void @g() noreturn\n'
    assert "@printf(ptr @format" not in split_validly(declaration + coroutine(late="call void @g()"))


def test_debug_nodes_in_place_are_copied_for_each_clone():
    nodes = """
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a", directory: ""))
    !1 = distinct !DISubprogram(name: "f", unit: !0, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition)
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    """
    late = '#dbg_value(i32 %n, !DILocalVariable(name: "n", scope: !1), !DIExpression(), !DILocation(scope: !1))'
    split_validly(coroutine("presplitcoroutine !dbg !1", late=late) + nodes)


def test_a_targets_handle_takes_a_pointers_room():
    early, late = '%x = load target("spirv.Event"), ptr @format', 'store target("spirv.Event") %x, ptr @format'
    assert "dereferenceable(32)" in split_validly(coroutine(early=early, late=late))


def test_an_address_space_may_go_by_its_letter():
    early = '%x = alloca i32, addrspace("A")\n  store i32 1, ptr addrspace("A") %x'
    split_validly('target datalayout = "A5"\n' + coroutine(early=early, late="%y = load i32, ptr addrspace(5) %x"))


TARGETS = ['target datalayout = "P1-p:16:8"\n', 'target triple = "avr"\n', 'target datalayout = "P2-G3-A5"\n']


def function_space(target):
    return 2 if "P2" in target else 1


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("passes", [splitter.STANDARD_PIPELINE, "coro-early,cgscc(coro-split)"])
def test_functions_may_have_an_address_space_of_their_own(target, passes):
    late = "%noop = call ptr @llvm.coro.noop()\n  call void @llvm.coro.destroy(ptr %noop)"
    output = split_validly(target + coroutine(late=late) + MAIN, passes)
    assert re.search(r"define .*@f\.resume\(.* addrspace\(0\)", output)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", ["void", "handle"])
def test_so_may_a_module_as_opt_prints_it_with_an_await_suspend(target, kind):
    wrapper = f"ptr addrspacecast (ptr addrspace({function_space(target)}) @wrapper to ptr)"
    awaiting = f"call void @llvm.coro.await.suspend.{kind}(ptr null, ptr %frame, {wrapper})"
    declaration = f"declare {'ptr' if kind == 'handle' else 'void'} @wrapper(ptr, ptr)\n"
    printed = opt(target + coroutine(awaiting=awaiting) + MAIN + declaration)
    assert printed.returncode == 0, printed.stderr
    split_validly(printed.stdout)


@pytest.mark.parametrize("space", ["3", '"G"'])
def test_so_may_the_coroutine_alone(space):
    split_validly('target datalayout = "G3"\n' + coroutine(f"addrspace({space}) presplitcoroutine"))


def test_a_continuation_lies_in_the_address_space_that_the_coroutine_returns():
    text = """
    target datalayout = "P1"
    define ptr addrspace(1) @f(ptr %buffer, i64 %n) presplitcoroutine {
      %id = call token @llvm.coro.id.retcon(i32 4, i32 4, ptr %buffer, CAST @next), CAST @new), CAST @delete))
      %frame = call ptr @llvm.coro.begin(token %id, ptr null)
      call void (...) @llvm.coro.suspend.retcon.isVoid()
      call ptr @new(i64 %n)
      call void @llvm.coro.end(ptr %frame, i1 false, token none)
      unreachable
    }
    declare ptr addrspace(1) @next(ptr)
    declare ptr @new(i64)
    declare void @delete(ptr)
    """
    text = re.sub(r"CAST (@\w+)", r"ptr addrspacecast (ptr addrspace(1) \1 to ptr", text)
    assert "ret ptr addrspace(1) @f.resume.0" in split_validly(text)


def chain(depth, link, last):
    """`%t0` is made of `%t1`, and so on."""
    links = [f"%t{level} = type {link.replace('NEXT', f'%t{level + 1}')}\n" for level in range(depth)]
    return "".join(links) + f"%t{depth} = type {last}\n"


TYPES = {
    "doubling": chain(40, "{ NEXT, NEXT }", "{}"),
    "doubling-arrays": chain(40, "{ [2 x NEXT], NEXT }", "{}"),
    "endless-array": "%t0 = type { [4000000000 x {}] }\n",
    "deep": chain(2000, "{ NEXT }", "{ i8 }"),
    "deep-pointer": chain(2000, "<{ [1 x NEXT] }>", "{ ptr }"),
}
USES = {
    "written-early": (
        "%x = alloca { i32, %t0 }, align 8\n  store i32 5, ptr %x",
        "%seen = load i32, ptr %x",
    ),
    "holds-an-address": (
        "%x = alloca i32\n  %holder = alloca { ptr, %t0 }, align 8\n  store i32 5, ptr %x\n"
        "  %pair = insertvalue { ptr, %t0 } poison, ptr %x, 0\n  store { ptr, %t0 } %pair, ptr %holder, align 8",
        "%address = load ptr, ptr %holder\n  %seen = load i32, ptr %address",
    ),
    "loaded-with-an-address": (
        "%x = alloca i32\n  %holder = alloca { ptr, %t0 }, align 8\n  store i32 5, ptr %x\n"
        "  store ptr %x, ptr %holder\n  %pair = load { ptr, %t0 }, ptr %holder, align 8",
        "%address = extractvalue { ptr, %t0 } %pair, 0\n  %seen = load i32, ptr %address",
    ),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("types", TYPES)
def test_a_type_costs_no_more_than_its_text(types, use):
    """LLVM's own walks over some of these never end, so the output is read with a plain type in their place."""
    early, late = USES[use]
    text = coroutine(early=early, late=f"{late}\n  call i32 (ptr, ...) @printf(ptr @format, i32 %seen)") + MAIN
    if (types, use) == ("deep-pointer", "loaded-with-an-address"):
        with pytest.raises(splitter.UnsupportedError, match="nest too deeply"):
            splitter.split(TYPES[types] + text)
        return
    output = splitter.split(TYPES[types] + text)
    assert len(output) < len(TYPES[types]) + 100_000
    if types.startswith("deep"):
        assert run_natively(output) == "5 7 "
    else:
        assert run_natively("%t0 = type {}\n" + output.removeprefix(TYPES[types])) == "5 7 "


def test_a_value_with_countless_addresses_is_declined():
    early, late = USES["holds-an-address"]
    with pytest.raises(splitter.UnsupportedError, match="address among 4096 others"):
        splitter.split(chain(40, "{ NEXT, NEXT }", "{ ptr }") + coroutine(early=early, late=late))
