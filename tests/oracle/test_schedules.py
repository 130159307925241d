"""Programs with threads."""

from tests.llvm import opt, opt_split
from tests.oracle.modules import broken, coroutine, own_program
from triage.oracle import check, study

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
    verdict = check(text, opt(text, "-O2").stdout, optimised=True)
    assert verdict.verdict == "same"
    assert "main to its end" in verdict.message


def test_output_that_depends_on_the_schedule_draws_no_alarm_and_is_not_claimed():
    text = own_program("racing", "-O2")
    verdict = check(text, opt(text, "-O2").stdout, optimised=True)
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


def test_threads_that_wait_for_each_other():
    text = publishing()
    waits = "define ptr @other(ptr %unused) {\nentry:\n"
    stuck = text.replace(
        waits, waits + "  %own = call i64 @pthread_self()\n  call i32 @pthread_join(i64 %own, ptr null)\n"
    )
    assert check(text, opt_split(stuck)).signature == "no-end"
    verdict = check(stuck, opt_split(stuck))
    assert verdict.verdict != "different"
    assert any("waits forever in every thread" in reason for reason in verdict.reasons)
