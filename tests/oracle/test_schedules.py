"""Programs with threads."""

import pytest

from tests.llvm import opt_split, optimised
from tests.oracle.modules import broken, coroutine, own_program
from triage.oracle import Gap, check, study

PRINTED = "once\n" + "".join(
    f"{name} {number} 1\n1 visits\n"
    for number, name in enumerate(("condition", "spinning", "waiting", "sleeping", "semaphore", "polling"), 1)
)

PTHREADS = """
@slot = internal global ptr null
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare i64 @pthread_self() memory(none) nounwind willreturn
declare i32 @putchar(i32)

define ptr @other(ptr %unused) {
entry:
  br label %spin
spin:
  %handle = load atomic ptr, ptr @slot acquire, align 8
  %is_empty = icmp eq ptr %handle, null
  br i1 %is_empty, label %spin, label %found
found:
  call void @llvm.coro.resume(ptr %handle)
  ret ptr null
}

define i32 @main() {
  %id = alloca i64
  call i32 @pthread_create(ptr %id, ptr null, ptr @other, ptr null)
  %handle = call ptr @f(i32 65)
  %thread = load i64, ptr %id
  call i32 @pthread_join(i64 %thread, ptr null)
  ret i32 0
}
"""
PUBLISH = "store atomic ptr %handle, ptr @slot release, align 8"


def publishing(start="", resumed="call i32 @putchar(i32 %n)", publish=PUBLISH):
    text = coroutine(f"{start}\n  %save = call token @llvm.coro.save(ptr %handle)\n  {publish}", resumed, rest=PTHREADS)
    return text.replace("suspend(token none", "suspend(token %save")


def test_every_schedule_prints_what_a_real_run_does():
    behaviour = study(own_program("threads", "-O2"))
    assert behaviour.printed() == PRINTED + "woken 0, late 1\njoined\n6 visits\n"
    assert not behaviour.doubt


def test_an_optimised_program_gets_the_same_schedules():
    text = own_program("threads", "-O2")
    verdict = check(text, optimised(text), optimised=True)
    assert verdict.verdict == "same"
    assert "main to its end" in verdict.message


def test_output_that_depends_on_the_schedule_draws_no_alarm_and_is_not_claimed():
    text = own_program("racing", "-O2")
    verdict = check(text, optimised(text), optimised=True)
    assert (verdict.verdict, verdict.behaviour) == ("same", "")
    assert "the order in which its threads run" in study(text).doubt


def test_the_other_thread_resumes_as_soon_as_the_handle_is_published():
    text = publishing()
    output = opt_split(text)
    assert check(text, output).verdict == "same"
    late = broken(output, "@f", r"(?s)(  store i32 %n, [^\n]*\n)(.*store atomic [^\n]*\n)", r"\2\1")
    assert check(text, late).signature == "frame-used-after-hand-over"


def test_a_thread_id_that_is_kept_across_a_suspend_is_found():
    resumed = """%there = call i64 @pthread_self()
  %moved = icmp ne i64 %here, %there
  %letter = select i1 %moved, i32 89, i32 78
  call i32 @putchar(i32 %letter)"""
    text = publishing("%here = call i64 @pthread_self()", resumed)
    merged = text.replace("%there = call i64 @pthread_self()", "%there = add i64 %here, 0")
    assert check(text, opt_split(merged), optimised=True).signature == "thread-local-kept"


@pytest.mark.parametrize("side", ["input", "output"])
def test_threads_that_wait_for_each_other(side):
    text = publishing()
    stuck = text.replace(
        "%handle = call ptr @f", "%early = load i64, ptr %id\n  %j = call i32 @JOIN\n  %handle = call ptr @f"
    )
    stuck = stuck.replace("@JOIN", "@pthread_join(i64 %early, ptr null)")
    stuck = stuck.replace(
        "entry:\n  br label %spin", "entry:\n  %self = call i64 @pthread_self()\n  JOIN\n  br label %spin"
    )
    stuck = stuck.replace("JOIN", "call i32 @pthread_join(i64 %self, ptr null)")
    if side == "input":
        verdict = check(stuck, opt_split(stuck))
        assert any("waits forever" in reason for reason in verdict.reasons)
        assert verdict.gap in (None, Gap.DEADLOCK)
    else:
        assert check(text, opt_split(stuck)).signature == "no-end"
