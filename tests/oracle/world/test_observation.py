"""Unknown functions may read, write and keep what they are given, as far as attributes allow."""

from tests.llvm import opt_split
from tests.oracle.modules import broken, coroutine
from triage.oracle import check

ON_THE_STACK = (r"%x\.reload\.addr = getelementptr .*", "%x.reload.addr = alloca i32")


def passing_to(callee):
    return coroutine(early="%x = alloca i32", start=f"store i32 %n, ptr %x\n  call void {callee}(ptr %x)")


def test_a_kept_address_must_outlive_the_ramp():
    text = passing_to("@use")
    verdict = check(text, broken(opt_split(text), "@f", *ON_THE_STACK))
    assert verdict.signature == "left-on-stack/no-markers"


def test_an_address_that_is_not_captured_need_not():
    text = passing_to("@peek")
    assert "%x = alloca" in opt_split(text)
    assert check(text, opt_split(text)).verdict == "same"


def test_a_defined_function_can_promise_that_for_an_unknown_one():
    wrapper = "define void @wrap(ptr captures(none) %p) {\n  call void @use(ptr %p)\n  ret void\n}"
    text = passing_to("@wrap") + wrapper
    assert check(text, opt_split(text)).verdict == "same"


def test_what_an_unknown_function_reads_is_compared():
    text = passing_to("@peek")
    verdict = check(text, broken(opt_split(text), "@f", "store i32 %n", "store i32 -1"))
    assert "its byte 0 is 255" in verdict.counterexample.actual


def test_what_an_unknown_function_wrote_before_coro_begin_must_be_copied():
    text = coroutine(early="%x = alloca i64\n  call void @peek(ptr %x)", resumed="call void @peek(ptr %x)")
    assert check(text, opt_split(text)).verdict == "same"
    assert (
        check(text, broken(opt_split(text), "@f", r"store i64 .*|call void @llvm.memcpy.*", "")).verdict == "different"
    )


def test_pointers_in_memory_are_compared_by_what_they_point_at():
    start = "store i32 %n, ptr %x\n  store ptr %x, ptr %holder"
    text = coroutine(
        early="%x = alloca i32\n  %holder = alloca ptr", start=start, resumed="call void @use(ptr %holder)"
    )
    assert check(text, opt_split(text)).verdict == "same"
    assert check(text, broken(opt_split(text), "@f", "store i32 %n", "store i32 -1")).verdict == "different"


def test_a_call_without_side_effects_may_be_repeated_or_dropped():
    text = coroutine(start="%r = call i32 @pure(i32 %n)", resumed="call void @show(i32 %r)")
    text += "declare i32 @pure(i32) memory(none)"
    repeated = broken(opt_split(text), "@f", "ret ptr", "%again = call i32 @pure(i32 %n)\n  ret ptr")
    assert check(text, repeated).verdict == "same"


def test_the_part_of_an_object_before_the_pointer_counts():
    start = "store i32 77, ptr %x\n  %second = getelementptr i32, ptr %x, i64 1\n  store i32 1, ptr %second"
    text = coroutine(early="%x = alloca [2 x i32]", start=start, resumed="call void @peek(ptr %second)")
    assert check(text, opt_split(text)).verdict == "same"
    assert check(text, broken(opt_split(text), "@f", "store i32 77", "store i32 78")).verdict == "different"


def test_what_a_function_that_only_reads_sees_is_compared():
    resumed = "%sum = call i32 @sum(ptr %x)\n  call void @show(i32 %sum)"
    text = coroutine(early="%x = alloca i32", start="store i32 77, ptr %x", resumed=resumed)
    text += "declare i32 @sum(ptr) memory(argmem: read)"
    assert check(text, opt_split(text)).verdict == "same"
    assert check(text, broken(opt_split(text), "@f", "store i32 77", "store i32 78")).verdict == "different"


def test_a_store_that_the_callee_overwrites_may_be_dropped():
    resumed = """store i32 77, ptr %x
  store i32 55, ptr %second
  call void @fill(ptr %x)
  %v = load i32, ptr %x
  call void @show(i32 %v)"""
    early = "%x = alloca [2 x i32]\n  %second = getelementptr i32, ptr %x, i64 1"
    text = coroutine(early=early, resumed=resumed, rest="declare void @fill(ptr initializes((0, 4)))")
    assert check(text, broken(opt_split(text), "@f.resume", "store i32 77.*", "")).verdict == "same"
    assert check(text, broken(opt_split(text), "@f.resume", "store i32 55.*", "")).verdict == "different"


def test_a_function_of_its_arguments_memory_alone_follows_no_pointer_in_it():
    resumed = (
        "store ptr %x, ptr %holder\n  store i32 77, ptr %x\n  call void @touch(ptr %holder)\n  store i32 1, ptr %x"
    )
    text = coroutine(early="%x = alloca i32\n  %holder = alloca ptr", resumed=resumed)
    text += "declare void @touch(ptr) memory(argmem: readwrite)"
    assert check(text, broken(opt_split(text), "@f.resume", "store i32 77.*", "")).verdict == "same"


def test_unknown_code_writes_public_globals():
    resumed = (
        "%old = load i32, ptr @g\n  call void @show(i32 0)\n  %new = load i32, ptr @g\n  call void @show(i32 %new)"
    )
    for linkage, verdict in (("", "different"), ("internal", "same")):
        text = coroutine(resumed=resumed, rest=f"@g = {linkage} global i32 0")
        assert check(text, broken(opt_split(text), "@f.resume", r"\(i32 %new", "(i32 %old")).verdict == verdict


def test_a_store_to_a_public_global_that_the_input_never_touches_is_seen():
    text = coroutine(resumed="call void @show(i32 0)", rest="@g = global i32 0")
    output = broken(opt_split(text), "@f.resume", "call void @show", r"store i32 1, ptr @g\n  \g<0>")
    assert check(text, output).verdict == "different"


def test_unknown_code_does_not_upset_an_allocator_that_keeps_its_state_in_a_public_global():
    arena = """@arena = internal global [4096 x i8] zeroinitializer, align 16
@used = global i64 0
define ptr @take(i64 %size) {
  %used = load i64, ptr @used
  %is_first = icmp ne i64 %used, 101
  %slot = select i1 %is_first, i64 0, i64 1
  %next = add i64 %used, 1
  store i64 %next, ptr @used
  %memory = getelementptr [256 x i8], ptr @arena, i64 %slot
  ret ptr %memory
}"""
    start = "call void @show(i32 0)\n  %other = call ptr @take(i64 8)\n  %last = getelementptr i8, ptr %other, i64 16\n"
    text = coroutine(start + "  store i32 -1, ptr %last", "call void @show(i32 %n)", rest=arena)
    text = text.replace("call ptr @malloc", "call ptr @take").replace("call void @free(ptr %frame)", "")
    text = text.replace("%size = call", "store i64 100, ptr @used\n  %size = call")
    assert check(text, opt_split(text)).verdict == "same"
