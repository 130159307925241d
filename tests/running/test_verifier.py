from tests.llvm import opt
from triage.running.diagnostics.verifier import place_failures, read_complaints
from triage.running.implementations import corosplit, llvmlite
from triage.running.results import Outcome
from triage.sandbox.limits import Limits

TWINS = """define i32 @sound(i1 %c) {
entry:
  %x = add i32 1, 1
  br label %end
end:
  ret i32 %x
}

define i32 @"broken twin"(i1 %c) {
entry:
  br i1 %c, label %side, label %end
side:
  %x = add i32 1, 1
  br label %end
end:
  ret i32 %x
}
"""
BROKEN_DEBUG_INFO = """define void @f() !dbg !1 {
  ret void, !dbg !4
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DISubprogram(name: "f", unit: !2, spFlags: DISPFlagDefinition)
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !3)
!3 = !DIFile(filename: "f.c", directory: "")
!4 = !DILocation(line: 1, scope: !5)
!5 = distinct !DISubprogram(name: "other", unit: !2, spFlags: DISPFlagDefinition)
"""


def verify(text):
    return opt(text, "-passes=verify", "-disable-output").stderr


def test_of_two_functions_with_the_same_text_the_broken_one_is_named():
    (failure,) = place_failures(verify(TWINS), TWINS, verify, Limits())
    assert (failure.function, failure.line, failure.lines) == ("broken twin", 16, (13, 16))
    assert failure.values == ("%x = add i32 1, 1", "ret i32 %x")


def test_values_of_every_kind_are_told_from_messages():
    printed = (
        "!dbg attachment points elsewhere\n!1 = distinct !DISubprogram()\nptr @f\n  ret void, !dbg !4\n"
        "label requires a scope\nlabel %entry\ni32 7\n"
        "Bad edge\n  invoke void @g()\n          to label %a unwind label %b\n"
        "LLVM ERROR: Broken module found\nStack dump:\n"
    )
    assert [(complaint.message, len(complaint.values)) for complaint in read_complaints(printed)] == [
        ("!dbg attachment points elsewhere", 3),
        ("label requires a scope", 2),
        ("Bad edge", 1),
    ]


def test_broken_debug_info_is_noticed_though_llvm_goes_on():
    examined = llvmlite.examine(BROKEN_DEBUG_INFO, Limits())
    assert not examined.why_unreadable
    assert "wrong subprogram" in examined.debug_info_complaints


def test_an_output_of_our_splitter_is_held_to_the_same_verifier():
    def judged(output):
        result = corosplit.verified(output, llvmlite.examine(output, Limits()), llvmlite.Examined())
        return llvmlite.with_places(result, Limits())

    invalid, debug_info, unparsable = judged(TWINS), judged(BROKEN_DEBUG_INFO), judged("\n@g = nonsense\n")
    assert invalid.outcome is debug_info.outcome is unparsable.outcome is Outcome.INVALID_OUTPUT
    assert [(result.failures[0].function, result.failures[0].line) for result in (invalid, debug_info, unparsable)] == [
        ("broken twin", 16),
        ("f", 2),
        ("", 2),
    ]
