"""A wrong value behind a guard is found, whatever the guard is made of."""

import pytest

from tests.llvm import opt_split
from tests.oracle.modules import broken, coroutine
from triage.oracle import check

REST = """
@word = private constant [5 x i8] c"open\\00"
@mode = global i32 0
@level = external global i32
declare double @measure()
declare i32 @strcmp(ptr, ptr)
declare i64 @strlen(ptr)

define i1 @is_special(i32 %value) {
  %is = icmp eq i32 %value, 777777
  ret i1 %is
}
"""
GUARDS = {
    "a result": "%v = call i32 @ask()\n%rare = icmp eq i32 %v, 1234567",
    "an order": "%rare = icmp slt i32 %n, -5000",
    "an unsigned order": "%rare = icmp ugt i32 %n, 4000000000",
    "memory": "%v = load i64, ptr %p\n%rare = icmp eq i64 %v, 99999999999",
    "arithmetic": "%a = mul i32 %n, 3\n%b = add i32 %a, 1\n%c = sext i32 %b to i64\n%rare = icmp eq i64 %c, 30001",
    "bits": "%a = lshr i32 %n, 20\n%b = and i32 %a, 255\n%rare = icmp eq i32 %b, 171",
    "two values": "%v = call i32 @ask()\n%a = icmp eq i32 %v, 5555\n%b = icmp eq i32 %n, 6666\n%rare = and i1 %a, %b",
    "a copy": "store i32 %n, ptr %slot\n%v = load i32, ptr %slot\n%w = xor i32 %v, 4096\n%rare = icmp eq i32 %w, 70000",
    "a callee": "%rare = call i1 @is_special(i32 %n)",
    "a float": "%v = call double @measure()\n%rare = fcmp olt double %v, -1.0e9",
    "null": "%rare = icmp eq ptr %p, null",
    "a string": "%v = call i32 @strcmp(ptr %p, ptr @word)\n%rare = icmp eq i32 %v, 0",
    "a length": "%v = call i64 @strlen(ptr %p)\n%rare = icmp eq i64 %v, 40",
    "a public global": "%v = load i32, ptr @mode\n%rare = icmp eq i32 %v, 31337",
    "an external global": "%v = load i32, ptr @level\n%rare = icmp eq i32 %v, 31337",
}
BRANCHES = {name: f"{guard}\nbr i1 %rare, label %odd, label %usual" for name, guard in GUARDS.items()}
BRANCHES["a switch"] = "%v = add i32 %n, 500\nswitch i32 %v, label %usual [i32 7, label %usual i32 80808, label %odd]"


@pytest.mark.parametrize("name", BRANCHES)
def test_a_guard_is_passed(name):
    guarded = f"{BRANCHES[name]}\nodd:\n  call void @show(i32 1)\n  br label %usual\nusual:"
    text = coroutine(early="%slot = alloca i32", resumed=guarded, parameters="i32 %n, ptr %p", rest=REST)
    output = opt_split(text)
    assert check(text, output).verdict == "same"
    assert check(text, broken(output, "@f.resume", r"show\(i32 1", "show(i32 2")).verdict == "different"
