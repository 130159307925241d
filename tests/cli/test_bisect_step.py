import os
import shutil

import pytest
from click.testing import CliRunner

from tests.llvm import CORPUS
from triage.cli import main

FIXED_IN_18 = CORPUS / "cases/alloca-in-stack-address-space.ll"


def step(case, opt, *options):
    return CliRunner().invoke(main, ["bisect-step", str(case), "--opt", shutil.which(opt) or str(opt), *options])


@pytest.mark.parametrize(("opt", "status", "said"), [("opt-16", 1, "Invalid bitcast"), ("opt-18", 0, "does not have")])
def test_a_file_is_bisected_on_its_fault(opt, status, said):
    result = step(FIXED_IN_18, opt)
    assert (result.exit_code, said in result.output) == (status, True)
    assert step(FIXED_IN_18, opt, "--find-fix").exit_code == 1 - status


def test_a_stored_case_is_bisected_on_its_fault(store):
    case = store.run(FIXED_IN_18, on=("opt-17", "opt-22"), oracle=False)
    assert [step(case.pk, opt).exit_code for opt in ("opt-15", "opt-19")] == [1, 0]
    with_another_pipeline = step(case.pk, "opt-15", "--passes", "default<O2>")
    assert with_another_pipeline.exit_code == 125 and "for a file" in with_another_pipeline.stderr


def test_a_miscompile_is_bisected_with_the_oracle():
    regressed_in_19 = CORPUS / "cases/lifetime-restarted-in-one-block.ll"
    assert [step(regressed_in_19, opt).exit_code for opt in ("opt-18", "opt-19")] == [0, 1]


def test_a_build_that_proves_nothing_is_skipped(scripted_opt, tmp_path):
    unreadable = scripted_opt("echo '<stdin>:1:1: error: too new' >&2; exit 1", name="unreadable")
    other_fault = scripted_opt("echo 'Running pass: X on f\nLLVM ERROR: another' >&2; exit 1", name="other")
    for opt, said in ((tmp_path / "not-built", "no opt"), (unreadable, "too new"), (other_fault, "another way")):
        result = step(FIXED_IN_18, opt, "--signature", "bitcast")
        assert (result.exit_code, said in result.output) == (125, True), result.output


def test_a_build_that_splits_nothing_or_rejects_the_case_is_bad(scripted_opt):
    idle = scripted_opt("exec $opt -S -passes=verify", name="idle")
    rejects = scripted_opt("echo '<stdin>:1:1: error: expected type' >&2; exit 1", name="rejects")
    for opt, said in ((idle, "does not split"), (rejects, "which opt-22 reads")):
        result = step(FIXED_IN_18, opt)
        assert (result.exit_code, said in result.output) == (1, True), result.output
    assert step(FIXED_IN_18, idle, "--find-fix").exit_code == 0


def test_one_of_two_faults_can_be_chosen():
    both = CORPUS / "reports/async_exceptions.llvm19.ll"
    assert "Unwind edges" in step(both, "opt-19", "--signature", "Unwind").output


def test_no_error_reads_to_git_as_a_bad_commit(store, tmp_path, monkeypatch):
    (tmp_path / "notes.ll").write_text("\nhello")
    result = step(tmp_path / "notes.ll", "opt-22")
    assert result.exit_code == 125
    assert result.stderr.startswith(f"{tmp_path}/notes.ll:2:1: error: this is not LLVM IR")
    assert step(77, "opt-22").exit_code == step(FIXED_IN_18, "opt-22", "--no-such-option").exit_code == 125
    monkeypatch.setenv("COROTRIAGE_RUN_SECONDS", "soon")
    assert step(FIXED_IN_18, "opt-22").exit_code == 125


def test_a_commit_that_still_reads_the_last_releases_ir_is_judged(scripted_opt):
    early_in_22 = scripted_opt(f'exec {os.path.realpath(shutil.which("opt-19"))} "$@"', version="22.0.0git")
    result = step(CORPUS / "cases/funclet-cleanup-shared-across-begin.ll", early_in_22)
    assert result.exit_code == 1, result.output


def test_a_fault_that_only_a_native_run_shows_clears_no_commit(store):
    case = store.run("alias-gep-before-begin.ll", on=["opt-22"])
    case.runs.update(outcome="miscompile", native="wrong")
    result = step(case.pk, "opt-22")
    assert (result.exit_code, "native run" in result.output) == (125, True)
