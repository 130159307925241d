import pytest

from triage.cases import overview
from triage.cases.comparing import comparisons
from triage.cases.comparing.likeness import Likeness
from triage.cases.history import progress, regressions, toolchains
from triage.cases.history.changes import Change
from triage.cases.models import Case, Run


def test_two_toolchains_over_all_cases(store, django_assert_num_queries):
    sides = ["opt-18", "opt-19"]
    broken = store.add("lifetime-restarted-in-one-block.ll", on=sides)
    fixed = store.add("lifetime-start-without-end.ll", on=sides)
    still = store.add("funclet-cleanup-shared-across-begin.ll", on=sides)
    half = store.add("alias-gep-before-begin.ll", on=sides[:1])
    same = store.add("define void @f() {\n  ret void\n}\n", on=sides)
    store.work()

    base, candidate = map(toolchains.named, sides)
    with django_assert_num_queries(4):
        comparison = regressions.compare(base, candidate)
    expected = [
        (Change.NEWLY_BROKEN, broken.pk),
        (Change.FIXED, fixed.pk),
        (Change.STILL_BROKEN, still.pk),
        (Change.PENDING, half.pk),
    ]
    assert [(each.change, each.case_id) for each in comparison.differences] == expected
    assert comparison.counts[Change.UNCHANGED] == 1 and comparison.differences[0].message

    everything = regressions.compare(base, candidate, unchanged=True)
    assert everything.counts == comparison.counts and everything.of(Change.UNCHANGED)[0].case_id == same.pk
    outcomes = {tally.implementation: tally.outcomes for tally in progress.of_columns()}
    assert outcomes[candidate] == {"ok": 2, "miscompile": 1, "invalid-output": 1}


def test_a_pipeline_of_one_version_against_itself_shows_no_change(store):
    store.run("alias-gep-before-begin.ll", on=["opt-22"], oracle=False)
    column = toolchains.named("opt-22")
    assert +regressions.compare(column, column).counts == {Change.UNCHANGED: 1}


def test_versions_with_the_same_output_are_grouped(store):
    store.run("define void @f() {\n  ret void\n}\n", on=["opt-15", "opt-22"], oracle=False)
    runs = list(Run.objects.all())
    assert Likeness([runs], patience=0).groups(runs) == [runs]


@pytest.mark.parametrize(
    ("name", "is_same"), [("retcon-rematerialised-yield", True), ("lifetime-start-without-end", False)]
)
def test_an_output_has_changed_only_if_the_comparison_says_so(store, name, is_same):
    store.run(f"{name}.ll", on=["opt-18", "opt-22"], oracle=False)
    sides, runs = [toolchains.named("opt-18"), toolchains.named("opt-22")], list(Run.objects.all())
    assert runs[0].output_hash != runs[1].output_hash
    assert comparisons.comparison(*runs).answer().same == is_same

    assert +regressions.compare(*sides, patience=0).counts == {Change.PENDING: 1}
    assert regressions.compare(*sides, patience=0).uncompared == Likeness([runs], patience=0).unsettled == 1
    expected = {Change.UNCHANGED if is_same else Change.OUTPUT_CHANGED: 1}
    assert +regressions.compare(*sides).counts == +regressions.compare(*sides, patience=0).counts == expected
    assert len(Likeness([runs], patience=0).groups(runs)) == (1 if is_same else 2)


def test_a_page_of_cases_costs_the_same_queries_as_one(store, django_assert_num_queries):
    for number in range(5):
        store.add(f"@g = global i32 {number}\n", on=None)
    cases = list(Case.objects.all())
    for page in (cases[:1], cases):
        with django_assert_num_queries(9):
            overview.as_json(overview.rows(page))


def test_a_fault_that_only_a_native_run_shows_is_not_fixed_by_the_oracles_word(store):
    store.run("alias-gep-before-begin.ll", on=["opt-21", "opt-22"])
    sides = toolchains.named("opt-21"), toolchains.named("opt-22")
    sides[0].runs.update(outcome="miscompile", native=Run.Native.WRONG)
    assert +regressions.compare(*sides).counts == {Change.NO_EVIDENCE: 1}
