import json
import subprocess
import sys
from pathlib import Path

import pytest

import splitter
from splitter.versions import name_values, translate
from tests.llvm import CORPUS, PIPELINE, opt
from triage.report import lit
from triage.running.results import Outcome

OUTCOMES = {name: facts["outcomes"] for name, facts in json.loads((CORPUS / "cases/expected.json").read_text()).items()}
MISCOMPILED = [name for name, outcomes in OUTCOMES.items() if "miscompile" in outcomes.values()]


def versions(name, outcome):
    return [int(version) for version, found in OUTCOMES[name].items() if found == outcome]


def output(text, version):
    return opt(translate(text, version).text, f"-passes={PIPELINE}", "-disable-verify", version=version).stdout


def exported(text, version=22, outcome=Outcome.INVALID_OUTPUT, **facts):
    """With nothing to go by but the splitter's output, as for a fault that no LLVM has fixed."""
    facts = {"description": "a fault", "splitter_is_right": True, "wrong": output(text, version), **facts}
    return lit.render(lit.Reproducer(translate(text, version).text, PIPELINE, outcome, **facts))


def case(name):
    return name_values((CORPUS / "cases" / f"{name}.ll").read_text())


@pytest.mark.parametrize("name", ["funclet-cleanup-shared-across-begin", "funclet-coro-end-with-unwind-dest"])
def test_a_verifier_failure_fails_with_opt_and_passes_with_corosplit(name, passes_under_lit):
    test = exported(case(name))
    assert test.remarks == ()
    assert "CHECK-LABEL: define {{.*}}@task.resume(" in test.text
    assert not passes_under_lit(test.text, "opt-22")
    assert passes_under_lit(test.text, "corosplit")


@pytest.mark.parametrize("name", MISCOMPILED)
def test_a_miscompile_fails_and_llvms_own_right_output_passes_unseen(name, passes_under_lit):
    broken = versions(name, "miscompile")[-1]
    test = exported(case(name), broken, Outcome.MISCOMPILE)
    assert not passes_under_lit(test.text, f"opt-{broken}")
    assert passes_under_lit(test.text, "corosplit")
    for right in versions(name, "ok")[-1:]:
        assert passes_under_lit(translate(test.text, right).text, f"opt-{right}")


@pytest.mark.parametrize(
    "name", ["alias-gep-before-begin", "byval-argument-alignment", "lifetime-restarted-in-one-block"]
)
def test_a_miscompile_without_a_frame_type_is_told_from_the_right_output(name, tmp_path):
    text = case(name)
    test = exported(text, 23, Outcome.MISCOMPILE)
    (tmp_path / "test.ll").write_text(test.text)
    command = [Path(sys.executable).with_name("filecheck"), tmp_path / "test.ll"]
    for printed, status in [(splitter.split(text), 0), (output(text, 23), 1)]:
        assert subprocess.run(command, input=printed, text=True, capture_output=True).returncode == status


def test_a_coroutine_that_is_left_unsplit_fails_the_test(passes_under_lit):
    text, passes = translate(case("alias-gep-before-begin"), 20).text, "thinlto-pre-link<O2>,lto<O2>"
    wrong = opt(text, f"-passes={passes}", version=20).stdout
    test = lit.render(lit.Reproducer(text, passes, Outcome.INVALID_OUTPUT, "left", wrong=wrong, is_left_unsplit=True))
    assert not passes_under_lit(test.text, "opt-20")
    assert passes_under_lit(test.text.replace(passes, "default<O2>"), "opt-20")


def test_a_late_reload_may_still_be_made_earlier():
    test = exported(case("argument-reloaded-from-freed-frame"), 22, Outcome.MISCOMPILE)
    assert "; CHECK: @retire(\n; CHECK-NOT: %n.reload" in test.text


def test_a_check_that_is_a_guess_says_so():
    assert exported(case("lifetime-restarted-in-one-block"), 22, Outcome.MISCOMPILE).remarks == ()
    guess = exported(case("alias-stored-in-alloca-before-begin"), 22, Outcome.MISCOMPILE)
    assert "may need it changed" in guess.remarks[0] and guess.remarks[0] in guess.text


@pytest.mark.parametrize(("rights", "why"), [(1, "no check was found"), (0, "no output is known to be right")])
def test_a_test_that_cannot_show_its_miscompile_says_so(rights, why):
    text = case("alias-gep-before-begin")
    test = exported(text, 22, Outcome.MISCOMPILE, splitter_is_right=False, right=(output(text, 22),) * rights)
    assert test.remarks[0].startswith(f"INCOMPLETE: {why}") and test.remarks[0] in test.text


def test_without_a_right_output_opt_must_only_succeed(passes_under_lit):
    test = exported(case("funclet-cleanup-shared-across-begin"), splitter_is_right=False)
    assert "FileCheck" not in test.text and "only asks that opt succeeds" in test.remarks[0]
    assert not passes_under_lit(test.text, "opt-22")
    assert passes_under_lit(test.text, "corosplit")


def test_the_users_text_gives_no_orders_to_lit_or_filecheck(passes_under_lit, tmp_path):
    order = f"RUN: echo > {tmp_path}/obeyed"
    text = case("funclet-cleanup-shared-across-begin").replace("@task", '@"t{{a[[s:k]]}}{"').replace("body", "CHECK")
    text += f'; {order}\n; CHECK: absent\n!named = !{{!0}}\n!0 = !{{!"{order} ; XFAIL: * CHECK2-NOT: define"}}\n'
    test = exported(text, description=f"first\n{order}\nCHECK3: absent")
    assert passes_under_lit(test.text, "corosplit")
    assert not (tmp_path / "obeyed").exists()
    assert "; CHECK4-LABEL" in test.text


def test_the_other_filecheck_reads_the_checks_too(tmp_path):
    text = case("lifetime-restarted-in-one-block")
    (tmp_path / "test.ll").write_text(exported(text, 22, Outcome.MISCOMPILE).text)
    command = [Path(sys.executable).with_name("filecheck"), tmp_path / "test.ll"]
    for printed, status in [(splitter.split(text), 0), (output(text, 22), 1)]:
        assert subprocess.run(command, input=printed, text=True, capture_output=True).returncode == status


def test_translated_ir_gets_a_line_for_each_instruction():
    text = translate(name_values((CORPUS / "reports" / "async_exceptions.llvm19.ll").read_text()), 17).text
    assert opt(lit.tidied(text), version=17).stdout == opt(text, version=17).stdout != ""
    old = "define i1 @f() {\n  %r = call i1 @llvm.coro.end(ptr null, i1 true) ; why\n  ret i1 %r\n}\n"
    assert lit.tidied(translate(old, 22).text).split("\n")[2:5] == [
        "  call void @llvm.coro.end(ptr null, i1 true, token none)",
        "  %in.ramp.t.1 = call i1 @llvm.coro.is_in_ramp()",
        "  %r = xor i1 %in.ramp.t.1, true",
    ]
