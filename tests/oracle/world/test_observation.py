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
