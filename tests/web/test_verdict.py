import pytest

from triage.cases.models import Fault, Implementation, Run, Signature
from triage.web import verdict


def runs(**outcomes):
    """`opt_22="ok same"` is opt-22 with that outcome and the oracle's word."""
    made = []
    for name, words in outcomes.items():
        kind, _, major = name.partition("_")
        outcome, _, oracle = words.partition(" ")
        implementation = Implementation(name=name.replace("_", "-"), kind=kind, version=major)
        made.append(Run(pk=len(made) + 1, implementation=implementation, outcome=outcome, verdict=oracle))
    return made


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (["opt-22"], "opt-22"),
        (["opt-21", "opt-22"], "opt-21 and opt-22"),
        (["splitter", "opt-15", "opt-16", "opt-17", "opt-19"], "the splitter, opt-15 to opt-17 and opt-19"),
        (["opt-15", "opt-17", "opt-19"], "opt-15, opt-17 and opt-19"),
        (["opt-20", "patched", "opt-22"], "opt-20, patched and opt-22"),
    ],
)
def test_a_range_holds_only_versions_that_are_there(given, said):
    def row(name):
        kind = "splitter" if name == "splitter" else "opt"
        return Implementation(name=name, kind=kind, version=name.partition("-")[2] or "21")

    assert verdict.names(map(row, given)) == said


def test_failures_come_first_and_gaps_are_left_out():
    said = verdict.verdict(runs(splitter="ok", opt_20="unreadable", opt_21="crash", opt_22="invalid-output"), done=True)
    assert said.sentence == "opt-22 breaks the module; opt-21 crashes; the splitter gives valid output."
    assert said.tone == "bad"


def test_only_what_the_oracle_confirmed_is_called_good():
    assert verdict.verdict(runs(splitter="ok same", opt_22="ok same"), done=True).tone == "good"
    said = verdict.verdict(runs(splitter="ok same", opt_22="ok inconclusive"), done=True)
    assert said.tone == "warn"
    assert "not confirmed its behaviour on opt-22" in said.caveat


def test_no_evidence_is_no_verdict():
    assert verdict.verdict(runs(splitter="unsupported", opt_22="unreadable"), True).sentence.startswith("No verdict")
    assert verdict.verdict(runs(splitter="ok", opt_22="pending"), False).sentence == "No fault so far."


def test_versions_that_fail_alike_are_one_group_and_the_newest_speaks():
    given = runs(splitter="ok", opt_19="crash", opt_20="crash", opt_21="crash", opt_22="crash", llvmlite="crash")
    old, a, b = (Fault(pk=pk, signature=Signature(kind="verifier")) for pk in range(3))
    faults = {2: [old], 3: [a, b], 4: [b, a], 5: [a, b], 6: [a, b]}
    groups = verdict.groups(given, faults, {})
    assert [group.names for group in groups] == ["opt-20 to opt-22 and llvmlite", "opt-19", "the splitter"]
    assert groups[0].speaker.implementation.name == "opt-22"


def test_a_version_that_cannot_read_the_case_is_not_passed_off_as_right():
    said = verdict.verdict(runs(splitter="ok same", opt_22="unreadable", llvmlite="ok same"), done=True)
    assert (said.tone, said.sentence) == ("warn", "No verdict on LLVM: no opt here can take this case.")
    said = verdict.verdict(runs(splitter="ok same", opt_21="ok same", opt_22="unreadable"), done=True)
    assert said.tone == "warn" and said.caveat.startswith("Nothing is known of opt-22")


def test_one_versions_reason_is_not_given_for_another():
    given = runs(opt_17="unreadable", opt_18="unreadable", opt_22="ok same")
    given[0].message, given[1].message = "LLVM 17 does not know @llvm.coro.a", "LLVM 18 does not know @llvm.coro.a"
    assert (
        verdict.verdict(given, True).caveat
        == "Nothing is known of opt-17 and opt-18: their LLVM does not know @llvm.coro.a"
    )
    given[0].message = "unknown pass name"
    assert verdict.verdict(given, True).caveat == "Nothing is known of opt-17 and opt-18. Each one's reason is below."
