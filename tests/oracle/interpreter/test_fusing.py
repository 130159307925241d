"""Hot code does what it did step by step."""

import pytest

from tests.llvm import opt_split, run_natively
from tests.oracle.modules import coroutine, own_program
from triage.oracle import CannotRunError, check, printed_by
from triage.oracle.interpreter import fusing, processor

COUNTING = """
@table = internal global [1000 x i32] zeroinitializer
declare i32 @putchar(i32)

define i32 @entry_at(i32 %index) {
  %place = getelementptr i32, ptr @table, i32 %index
  %entry = load i32, ptr %place
  ret i32 %entry
}

define i32 @main() {
entry:
  %handle = call ptr @f(i32 1)
  br label %loop
loop:
  %count = phi i32 [0, %entry], [%next, %loop]
  %index = and i32 %count, MASK
  %zero = call i32 @entry_at(i32 %index)
  %one = add i32 %zero, 1
  %next = add nsw i32 %count, %one
  %more = icmp slt i32 %next, 1000000
  br i1 %more, label %loop, label %done
done:
  call i32 @putchar(i32 65)
  ret i32 0
}
"""


def test_a_main_of_five_million_steps_runs_to_its_end_and_tells_how_far_it_is():
    text, told = coroutine(rest=COUNTING.replace("MASK", "511").replace("1000000", "500000")), []
    assert "main to its end" in check(text, opt_split(text), progress=told.append).message
    assert {"5,000,000 steps into the input", "5,000,000 steps into the output"} <= set(told)
    assert "main until it was stopped" in check(text, opt_split(text), steps=100_000).message


def test_a_fault_in_a_pasted_call_has_its_own_line():
    text = coroutine(rest=COUNTING.replace("MASK", "1023"))
    line = text.splitlines().index("  %entry = load i32, ptr %place") + 1
    assert f"offset 4000 of @table, which has 4000 bytes (line {line} of" in check(text, opt_split(text)).message


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_program_prints_the_same_when_nearly_all_of_it_is_fused(level, monkeypatch):
    text = own_program("containers", level)
    expected = printed_by(text)
    monkeypatch.setattr(processor, "HOT", 3)
    monkeypatch.setattr(fusing, "_WARM", 2)
    assert printed_by(text) == expected != ""


SWITCHING = """
@format = constant [4 x i8] c"%d\\0A\\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %loop
loop:
  %count = phi i32 [0, %entry], [%next, %join]
  %sum = phi i32 [0, %entry], [%new, %join]
  %next = add nsw i32 %count, 1
  %is_last = icmp eq i32 %count, 5000
  %rest = urem i32 %count, 7
  %chooser = select i1 %is_last, i32 LAST, i32 %rest
  switch i32 %chooser, label %other [i32 0, label %zero  i32 3, label %join  i32 99, label %done]
zero:
  br label %join
other:
  br label %join
join:
  %term = phi i32 [1, %zero], [100, %loop], [10000, %other]
  %new = add i32 %sum, %term
  br label %loop
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
"""


def test_a_hot_switch_takes_each_of_its_ways_and_refuses_an_undefined_value():
    text = SWITCHING.replace("LAST", "99")
    assert printed_by(text) == run_natively(text) != ""
    with pytest.raises(CannotRunError, match="branches on an undefined value"):
        printed_by(SWITCHING.replace("LAST", "undef"))


def test_a_fault_in_a_call_that_got_no_activation_has_its_own_line():
    text = coroutine(rest=COUNTING.replace("MASK", "1023").replace("1000 x", "10 x"))
    line = text.splitlines().index("  %entry = load i32, ptr %place") + 1
    assert f"offset 40 of @table, which has 40 bytes (line {line} of" in check(text, opt_split(text)).message
