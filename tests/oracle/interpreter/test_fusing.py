"""Hot code does what it did step by step."""

import pytest

from tests.llvm import opt_split
from tests.oracle.modules import coroutine, own_program
from triage.oracle import check, printed_by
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
