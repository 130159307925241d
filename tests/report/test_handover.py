"""From a stored case to the two documents, through the operation and the command."""

import re
import subprocess

import pytest
from click.testing import CliRunner

from tests.llvm import CORPUS
from triage.cases import handover, submission
from triage.cases.models import Priority, Reduction
from triage.cli import main

INVALID = "funclet-cleanup-shared-across-begin.ll"
MISCOMPILED = "lifetime-restarted-in-one-block.ll"


def test_a_verifier_failure(store, passes_under_lit):
    case = store.run(INVALID, on=("splitter", "opt-21", "opt-22"))
    report, test = handover.markdown_report(case), handover.lit_test(case)
    assert (report.file_name, test.file_name) == (INVALID.replace(".ll", ".md"), INVALID)
    for part in ["LLVM 22.", "does not dominate", "**LLVM 21\N{EN DASH}22**", "define ptr @task", "never reaches"]:
        assert part in report.text
    assert "/usr/" not in report.text
    assert not passes_under_lit(test.text, "opt-22")
    assert passes_under_lit(test.text, "corosplit")
    assert not passes_under_lit(handover.lit_test(case, handover.Wanted("opt-21")).text, "opt-21")


def test_a_miscompile(store, passes_under_lit):
    case = store.run(MISCOMPILED, on=("splitter", "opt-18", "opt-19", "opt-22"))
    report, test = handover.markdown_report(case), handover.lit_test(case)
    for part in ["behaves differently", "regressed in 19", "**LLVM 18**: right", "- Cause: ", "of the output"]:
        assert part in report.text
    assert test.remarks == ()
    assert not passes_under_lit(test.text, "opt-22")
    assert passes_under_lit(test.text, "corosplit")


@pytest.mark.parametrize("name", [INVALID, "lifetime_restarted.cpp"])
def test_a_longer_pipelines_test_is_of_splitting_alone(name, store, passes_under_lit):
    case = store.run(name, passes="default<O2>")
    test = handover.lit_test(case).text
    command = "clang++ -std=c++20 -O2 " if name.endswith(".cpp") else "default<O2>"
    assert command in handover.markdown_report(case).text and "default<O2>" not in test
    assert not passes_under_lit(test, "opt-22")
    assert passes_under_lit(test, "corosplit")


def test_the_reduction_stands_in_for_its_parent(store):
    parent = store.run("async_exceptions.llvm19.ll")
    text = (CORPUS / "cases" / INVALID).read_text()
    store.add_reduced(parent, "small.ll", text, priority=Priority.REQUESTED)
    store.work()
    for document in (handover.markdown_report(parent), handover.lit_test(parent)):
        assert "@allocate_or_throw" in document.text
        assert f"a reduction of case {parent.pk}" in document.remarks[0]


def test_a_reduction_that_shows_another_fault_does_not_stand_in(store):
    parent = store.run("funclet-coro-end-with-unwind-dest.ll")
    text = (CORPUS / "cases" / INVALID).read_text()
    child = store.add_reduced(parent, "small.ll", text)
    store.work()
    assert {case.runs.get(implementation__name="opt-22").outcome for case in (parent, child)} == {"invalid-output"}
    report = handover.markdown_report(parent)
    assert report.remarks == () and "does not dominate" not in report.text


def test_only_a_failure_of_llvm_is_reported(store):
    fine, failing = store.run("alias-gep-before-begin.ll"), store.run(INVALID)
    assert not handover.can_report(fine.runs.all()) and handover.can_report(failing.runs.all())
    with pytest.raises(handover.NothingToReport, match="No LLVM fails"):
        handover.lit_test(fine)
    with pytest.raises(handover.NothingToReport, match="splitter is no LLVM that fails"):
        handover.markdown_report(failing, handover.Wanted("splitter"))


def test_a_file_name_is_safe_in_a_header(store):
    case = store.run(INVALID, name='../a"; b\N{SNOWMAN}.ll')
    assert handover.lit_test(case).file_name == "a-b.ll"


def test_the_command(store, tmp_path):
    failing, fine = store.run(INVALID), store.run("alias-gep-before-begin.ll")

    def report(*arguments):
        return CliRunner().invoke(main, ["report", *map(str, arguments)])

    assert report(failing.pk).stdout == handover.markdown_report(failing).text
    assert report(failing.pk, "--format", "lit", "-o", tmp_path / "a.ll").exit_code == 0
    assert (tmp_path / "a.ll").read_text().startswith("; RUN: opt < %s")
    assert [report(case_id).exit_code for case_id in (fine.pk, fine.pk + 100)] == [1, 2]


def test_each_fault_is_exported_from_its_own_reduction_whoever_made_that_first(store):
    on = {"on": ["opt-22"], "oracle": False}
    case, small = store.run("async_exceptions.llvm19.ll", **on), store.run(INVALID, **on)
    run = case.runs.get()
    dominance, funclet = run.signature_keys()
    facts = {"implementation": run.implementation, "original_lines": 591, "lines": 50, "state": "done"}
    Reduction.objects.create(case=case, signature=dominance, result=small, ending="finished", **facts)

    reduced = handover.markdown_report(case)
    assert reduced.choice.run.case == small and reduced.choice.signatures == [dominance, funclet]
    assert "also shows: Unwind edges" in reduced.remarks[1] and "Unwind edges" in reduced.text
    other = handover.markdown_report(case, handover.Wanted(signature="funclet"))
    assert other.choice.run.case == case and "Unwind edges" in other.text.partition("\n")[0]
    assert handover.lit_test(case, handover.Wanted(unreduced=True)).choice.run.case == case
    with pytest.raises(handover.NothingToReport, match="No fault of case"):
        handover.lit_test(case, handover.Wanted(signature="nonsense"))


def test_the_test_of_a_fixed_fault_is_for_the_newest_version(store, passes_under_lit):
    case = store.run("alloca-in-stack-address-space.ll", on=["opt-17", "opt-22"], oracle=False)
    newest, old = handover.lit_test(case), handover.lit_test(case, handover.Wanted(llvm=17))
    assert (newest.spelling, old.spelling) == (22, 17) and f"; In the spelling of {newest.readers}." in newest.text
    assert passes_under_lit(newest.text, "opt-22") and not passes_under_lit(old.text, "opt-17")
    for test in (newest, old):
        oldest, *rest = map(int, re.findall(r"\d+", test.readers))
        for version in {oldest, min(max([oldest, *rest]), 22)}:
            subprocess.run([f"opt-{version}", "-disable-output"], input=test.text.encode(), check=True)


def test_a_name_keeps_all_but_its_ending(store):
    case = store.run(INVALID, name="pr1.2 of v3.ll", passes="default<O2>", on=["opt-22"], oracle=False)
    assert submission.submit_captured(case.runs.get()).case.name == "pr1.2 of v3.opt-22.before-split.ll"
