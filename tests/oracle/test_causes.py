import pytest

from tests.llvm import compiled, opt_split
from tests.oracle.modules import EXPECTED, broken, case, coroutine, split_by
from triage.oracle import check

TWO_VALUES = coroutine(
    start="%a = call i32 @ask()\n  %b = add i32 %a, %n\n  %c = call i32 @ask()",
    resumed="call void @show(i32 %b)\n  call void @show(i32 %c)",
)
ALIGNED = coroutine(early="%x = alloca i32, align 16", start="store i32 1, ptr %x", resumed="call void @use(ptr %x)")


@pytest.mark.parametrize(
    ("text", "function", "pattern", "replacement", "signature"),
    [
        (TWO_VALUES, "@f", r"store i32 %c, .*", "", "value-lost"),
        (TWO_VALUES, "@f", r"store i32 %c, ptr %c", "store i32 %c, ptr %a", "value-"),
        (TWO_VALUES, "@f", r"malloc\(i64 \d+", "malloc(i64 20", "frame-overrun"),
        (TWO_VALUES, "@f.destroy", r"call void @free.*", "", "frame-leaked"),
        (TWO_VALUES, "@f.resume", r"call void @free.*", r"\g<0>\n\g<0>", "frame-freed-twice"),
        (TWO_VALUES, "@f.resume", r"%\S+ = load ", r"call void @free(ptr %handle)\n\g<0>", "frame-used-after-free"),
        (TWO_VALUES, "@f.resume", r"call void @show.*", "br label %on\non:\nbr label %on\nrest:", "no-end"),
        (ALIGNED, "@f.resume", r"call void @use\(ptr (\S+)\)", r"%y = getelementptr i8, ptr \1, i64 1\n"
         "call void @use(ptr %y)", "frame-slot-misaligned"),
    ],
)  # fmt: skip
def test_a_broken_output_is_named(text, function, pattern, replacement, signature):
    verdict = check(text, broken(opt_split(text), function, pattern, replacement))
    assert verdict.verdict == "different"
    assert signature in verdict.signature


def test_a_lost_tail_call_shows_at_the_first_transfer():
    text = compiled("symmetric_transfer", "-O0")
    for function in ("@_Z8identityl.resume", "@_Z9long_loopl.resume"):
        verdict = check(text, broken(opt_split(text), function, "musttail call", "call"), steps=100_000)
        assert verdict.signature == "tail-call-lost"


def test_each_fault_has_one_signature_of_its_own():
    signatures = {}
    for name, facts in EXPECTED.items():
        versions = [int(version) for version, outcome in facts["outcomes"].items() if outcome == "miscompile"]
        for version in {*versions[:1], *versions[-1:]}:
            signatures.setdefault(name, set()).add(check(case(name), split_by(case(name), version)).signature)
    assert all(len(found) == 1 for found in signatures.values()), signatures
    assert len(set().union(*signatures.values())) == len(signatures) == 10
    assert signatures["lifetime-restarted-in-one-block"] == {"left-on-stack/lifetime-restarted"}


def test_a_counterexample_has_steps_events_and_lines_in_both_modules():
    before = case("argument-reloaded-from-freed-frame")
    after = split_by(before, 22)
    example = check(before, after).counterexample
    assert (example.entry, example.steps, example.expected) == ("@main()", ("start",), r'prints "42\n"')
    assert example.actual == "reads 4 bytes of the frame after it was freed"
    lines = {"before": before.splitlines(), "after": after.splitlines()}
    shown = {(place.side, place.note): lines[place.side][place.line - 1] for place in example.places}
    assert "call void @show(i32 %n)" in shown["before", "called from here"]
    assert "load i32" in shown["after", f"the output {example.actual}"]
    assert "@free" in shown["after", "it is freed"]


ASYNC_LOOP = """
target triple = "x86_64-unknown-linux-gnu"
@record = global <{ i32, i32 }> <{ i32 0, i32 16 }>
declare void @show(i32)

define swifttailcc void @f(ptr swiftasync %context) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @record)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %next = call ptr @llvm.coro.async.resume()
  %sent = call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(
      i32 0, ptr %next, ptr @same, ptr @go_on, ptr %next, ptr %context)
  call void @show(i32 %count)
  %more = add i32 %count, 1
  %again = icmp ult i32 %more, 20
  br i1 %again, label %loop, label %end
end:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)
  unreachable
}

define ptr @same(ptr %context) {
  ret ptr %context
}

define swifttailcc void @go_on(ptr %next, ptr %context) {
  musttail call swifttailcc void %next(ptr swiftasync %context)
  ret void
}
"""


def test_a_chain_of_async_continuations_must_not_grow():
    output = opt_split(ASYNC_LOOP)
    assert check(ASYNC_LOOP, output).verdict == "same"
    verdict = check(ASYNC_LOOP, broken(output, "@f.resume.0", "musttail call", "call"))
    assert verdict.signature == "tail-call-lost"


def test_a_lost_value_is_not_put_down_to_alignment_in_a_program_that_tags_its_pointers():
    text = coroutine(
        early="%x = alloca i64",
        start="%address = ptrtoint ptr %x to i32\n  %tag = and i32 %address, 1\n  %sum = add i32 %tag, %n",
        resumed="call void @show(i32 %sum)",
    )
    output = broken(opt_split(text), "@f", r"store i32 %\S+, ptr %\S+spill.addr.*", "")
    assert check(text, output).signature == "value-lost"
