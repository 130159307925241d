"""A local whose value is kept without its bytes behaves as if it had them."""

import pytest

from tests.llvm import opt_split, run_natively
from tests.oracle.modules import broken, coroutine
from triage.oracle import check, printed_by, undefined_behaviour

PRINTING = '@format = constant [4 x i8] c"%x\\0A\\00"\ndeclare i32 @printf(ptr, ...)\n'
FIRST_MEMBER = "%local = alloca { { i32 } }, align 4\n%member = getelementptr { { i32 } }, ptr %local, i32 0, i32 0\n"
USES = {
    "through its first member": "store i32 7, ptr %member, align 4\n%r = load i32, ptr %local, align 4",
    "as two types": "store float 1.0, ptr %member, align 4\n%r = load i32, ptr %local, align 4",
    "in part": "store i32 9, ptr %local, align 4\nstore i8 2, ptr %local, align 1\n%r = load i32, ptr %local, align 4",
    "by a callee": "store i32 1, ptr %local, align 4\ncall void @set(ptr %member)\n%r = load i32, ptr %local, align 4",
    "through a stored address": "store i32 1, ptr %local, align 4\n%cell = alloca ptr, align 8\n"
    "store ptr %member, ptr %cell, align 8\n%again = load ptr, ptr %cell, align 8\n"
    "store i32 3, ptr %again, align 4\n%r = load i32, ptr %local, align 4",
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_struct_that_is_used_gives_what_it_does_natively(use):
    callee = "define void @set(ptr %p) {\nstore i32 5, ptr %p\nret void\n}\n"
    shown = "call i32 (ptr, ...) @printf(ptr @format, i32 %r)"
    text = f"{PRINTING}{callee}define i32 @main() {{\n{FIRST_MEMBER}{use}\n{shown}\nret i32 0\n}}"
    assert printed_by(text) == run_natively(text) != ""


START, END = (f"call void @llvm.lifetime.{word}.p0(ptr %local)\n" for word in ("start", "end"))
SHOW = "%held = load i32, ptr %local, align 4\ncall void @show(i32 %held)\n"
KEEP = "store i32 %n, ptr %local, align 4\n"


def with_local(start, resumed):
    return coroutine(start, resumed, early="%local = alloca i32, align 4")


@pytest.mark.parametrize(
    ("start", "resumed", "fault"),
    [
        (START + KEEP, SHOW + END, None),
        (START + KEEP + END, SHOW, "lifetime"),
        (KEEP + START, SHOW, "lifetime"),
        (START + KEEP + END, START + SHOW, "undefined"),
        (KEEP + "store i32 undef, ptr %local, align 4", SHOW, "undefined"),
    ],
)
def test_a_local_of_a_coroutine_is_held_to_its_lifetime(start, resumed, fault):
    found = undefined_behaviour(with_local(start, resumed))
    assert [fault in kind for kind in found] == [True] * bool(fault)


def test_a_local_that_the_output_loses_is_missed():
    text = with_local(KEEP, SHOW)
    output = opt_split(text)
    assert check(text, output).verdict == "same"
    assert check(text, broken(output, "@f", r"store i32 %n, .*", "")).verdict == "different"
