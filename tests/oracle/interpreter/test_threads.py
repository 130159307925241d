"""Calls on other threads, and from inside the world."""

from splitter.ir.module import Module
from triage.oracle.interpreter.machine import Machine
from triage.oracle.interpreter.processor import Conditions
from triage.oracle.interpreter.program import Program

MODULE = """
@counts = thread_local global [2 x i32] [i32 0, i32 10]
declare i32 @elsewhere(ptr)

define i32 @count() {
  %old = load i32, ptr getelementptr (i32, ptr @counts, i64 1)
  %new = add i32 %old, 1
  %own = call ptr @llvm.threadlocal.address.p0(ptr @counts)
  %second = getelementptr i32, ptr %own, i64 1
  store i32 %new, ptr %second
  ret i32 %new
}

define i32 @count_here_and_there() {
  %first = call i32 @count()
  %there = call i32 @elsewhere(ptr @count)
  %second = call i32 @count()
  %hundreds = mul i32 %there, 100
  %sum = add i32 %hundreds, %second
  ret i32 %sum
}
"""


class CallingBack:
    fill_blanks = note_orphan_use = None

    def __init__(self):
        self.machine = Machine(Program.alone(Module(MODULE)), is_strict=True)
        self.machine.reset(self, Conditions(1000))

    def call(self, callee, declaration, site, arguments):
        return self.machine.run(self.machine.callee_at(arguments[0]), [], thread=1)


def test_each_thread_has_its_own_thread_locals():
    machine = CallingBack().machine
    counts = [machine.run(machine.callee_named("@count"), [], thread) for thread in (0, 0, 1, 2, 1, 0)]
    assert counts == [11, 12, 11, 11, 12, 13]


def test_unknown_code_can_call_back_on_another_thread():
    machine = CallingBack().machine
    assert machine.run(machine.callee_named("@count_here_and_there"), []) == 1112
