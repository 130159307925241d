"""Front ends compared with each other, and programs that are wrong by themselves. Real clangs compile them."""

import pytest

from tests.llvm import CORPUS
from triage.cases import handover, overview, reviews, runs
from triage.cases.history import regressions, toolchains
from triage.cases.history.changes import Change
from triage.cases.models import Review

CHANGES_IN_19 = "destroy-inside-braced-initialiser.cpp"
# Of these, 18 has no clang of its own here.
BOTH = ("splitter", "opt-16", "opt-18", "opt-19")
TASK = (CORPUS / "misuses/task.h").read_text()


def misuse(name):
    return (CORPUS / "misuses" / name).read_text().replace('#include "task.h"\n', TASK)


def cells(case, *keys):
    described = overview.case_as_json(case)
    assert described["done"]
    return {name: tuple(result[key] for key in keys) for name, result in described["results"].items()}


def change(case, base="opt-16", candidate="opt-19"):
    compared = regressions.compare(toolchains.named(base), toolchains.named(candidate), unchanged=True)
    return next(each.change for each in compared.differences if each.case_id == case.pk)


def decide(store, case, **said):
    reviews.decide(case, **said)
    assert not overview.case_as_json(case)["done"]
    store.work()
    case.refresh_from_db()


def test_a_change_stays_open_until_someone_decides_it(store):
    case = store.run(CHANGES_IN_19, on=BOTH)
    assert cells(case, "outcome", "group") == {
        "splitter": ("ok", None),
        "opt-16": ("ok", "A"),
        "opt-18": ("ok", None),
        "opt-19": ("ok", "B"),
    }
    assert (case.trend, case.timeline, case.failing) == ("changed", "behaviour changes after 16, by 19", False)
    assert change(case) is Change.BEHAVIOUR_CHANGED
    old, new = overview.case_as_json(case)["behaviours"]
    assert (old["output"], new["output"]) == ("alive 1\n", "alive 0\n")
    assert old["parting"] == {"file": CHANGES_IN_19, "line": 28, "message": 'prints "alive 1"'}

    decide(store, case, expected="alive 0\n")
    assert cells(case, "outcome", "stage")["opt-16"] == ("miscompile", "front-end")
    assert (case.timeline, case.failing, change(case)) == ("fixed after 16, by 19", True, Change.FIXED)
    assert [fault.bucket.title for fault in case.faults.all()] == ["the front end changes what the program does"]

    decide(store, case, chosen=old["behaviour"])
    assert [outcome for (outcome,) in cells(case, "outcome").values()] == ["ok", "ok", "ok", "miscompile"]
    assert (case.timeline, change(case)) == ("regressed after 16, by 19", Change.NEWLY_BROKEN)

    runs.rerun(case, [toolchains.named("opt-19")])
    store.work()
    assert cells(case, "outcome", "group")["opt-19"] == ("miscompile", "B")

    decide(store, case)
    assert (case.trend, case.failing) == ("changed", False)
    assert not any(run.signature_keys() for run in case.runs.all())


def test_versions_that_agree_cost_no_review(store):
    case = store.run(CHANGES_IN_19, on=("opt-19", "opt-22"))
    (label,) = set(cells(case, "behaviour").values())
    assert label != (None,) and not Review.objects.exists()
    assert change(case, "opt-19", "opt-22") is not Change.BEHAVIOUR_CHANGED


def test_undefined_behaviour_in_one_version_decides(store):
    case = store.run("return-proxy-destroyed-late.cpp", on=("opt-19", "opt-22"))
    assert cells(case, "outcome", "stage") == {"opt-19": ("ok", None), "opt-22": ("miscompile", "front-end")}
    assert overview.case_as_json(case)["input_fault"] is None


def test_an_assertion_in_one_version_decides(store):
    source = (CORPUS / "reports" / CHANGES_IN_19).read_text().replace("  std::printf", "  assert(!alive); //")
    case = store.run(f"#include <cassert>\n{source}", name="a.cpp", on=("opt-16", "opt-19"))
    wrong = ("miscompile", "With this clang the program fails an assertion at a.cpp:29, and with others not.")
    assert cells(case, "outcome", "message") == {"opt-16": wrong, "opt-19": ("ok", "")}


def test_the_size_of_a_frame_makes_no_difference(store):
    """It is 24 bytes with one version, and 32 with the other."""
    sized = 'static void *operator new(std::size_t n) { std::printf("%zu", n); return ::operator new(n); }'
    source = TASK.replace("int value = 0;", sized) + (
        "struct Wait : std::suspend_always { auto await_suspend(std::coroutine_handle<>) { return std::noop_coroutine(); } };\n"  # noqa: E501
        "Task work(int n) { co_await Wait{}; }\nstd::coroutine_handle<> kept;\nint main() { kept = work(1).handle; }\n"
    )
    case = store.run(source, name="sized.cpp", on=("opt-19", "opt-22"))
    decide(store, case, expected="1")
    assert set(cells(case, "outcome", "behaviour").values()) == {("ok", None)}
    assert case.trend == "none" and "the size of a frame" in overview.case_as_json(case)["caveat"]


@pytest.mark.parametrize("on", [BOTH, ("splitter",)])
def test_a_wrong_program_is_the_cases_verdict_and_no_versions(store, on):
    case = store.run(misuse("capture.cpp"), name="capture.cpp", on=on)
    fault = overview.case_as_json(case)["input_fault"]
    assert (fault["file"], fault["line"], [each["line"] for each in fault["history"]]) == ("capture.cpp", 21, [20, 20])
    assert set(cells(case, "outcome", "behaviour").values()) == {("ok", None)}
    assert (case.trend, case.timeline) == ("input-fault", "the program is wrong, at line 21")


USE_AFTER_FREE = """declare ptr @malloc(i64)
declare void @free(ptr)
define i32 @main() {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  %v = load i32, ptr %p
  ret i32 %v
}
"""


def test_the_fault_of_ir_is_on_a_line_of_the_ir(store):
    fault = overview.case_as_json(store.run(USE_AFTER_FREE))["input_fault"]
    assert (fault["file"], fault["line"], [each["line"] for each in fault["history"]]) == ("case.ll", 6, [4, 5])


def test_ir_that_prints_something_else_blames_no_version(store):
    case = store.run("alias-gep-before-begin.ll")
    decide(store, case, expected="something else\n")
    assert set(cells(case, "outcome").values()) == {("ok",)}
    assert overview.case_as_json(case)["caveat"].startswith("The input itself prints")


def test_a_counterexample_has_source_lines(store):
    run = store.run("lifetime_restarted.cpp", on=["opt-22"]).runs.get()
    lines = run.case.source.text.splitlines()
    assert run.outcome == "miscompile"
    printing, calling, making = (lines[each.line - 1] for each in run.details.in_source)
    assert "printf" in printing and "show(" in calling and "int " in making
    assert run.details.in_source[0].note == 'the source prints "42\\n"'


def test_a_wrong_front_end_is_reported_with_the_command_that_shows_it(store):
    case = store.add(CHANGES_IN_19, on=["splitter", "opt-16"])
    decide(store, case, expected="alive 0\n")
    text = handover.markdown_report(case).text
    assert f"{CHANGES_IN_19} && ./a.out" in text and 'where "alive 0" is expected' in text
    assert "splitter" not in text


def test_a_destructor_of_what_was_never_built_needs_no_other_version(store):
    case = store.run("final-awaiter-destroyed-unbuilt.cpp", on=["opt-22"])
    ((outcome, stage, message),) = cells(case, "outcome", "stage", "message").values()
    assert (outcome, stage) == ("miscompile", "front-end")
    assert "destroys a temporary of check() before its lifetime has begun" in message
