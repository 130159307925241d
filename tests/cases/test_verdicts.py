"""The oracle's part in a run's outcome."""

from tests.llvm import CORPUS
from triage.cases import overview, submission
from triage.cases.models import Bucket, Case, OracleCheck, Run

REGRESSED = "lifetime-restarted-in-one-block.ll"


def test_the_verifiers_verdict_comes_first_and_a_difference_then_makes_a_miscompile(store):
    case = store.add(REGRESSED, on=["opt-18", "opt-19"])
    for run in Run.objects.all():
        store.worker.attempt(run)
    shown = overview.case_as_json(case)
    assert not shown["done"]
    assert (shown["results"]["opt-19"]["outcome"], shown["results"]["opt-19"]["oracle"]) == ("ok", "pending")

    store.work()
    shown = overview.case_as_json(case)
    old, new = shown["results"].values()
    assert shown["done"] and shown["timeline"] == "regressed in 19"
    assert (old["outcome"], old["oracle"]) == ("ok", "same")
    assert (new["outcome"], new["oracle"], new["stage"]) == ("miscompile", "different", "in") and new["message"]
    assert Bucket.objects.get().signatures.get().key.startswith("miscompile: ")


def test_equal_outputs_are_checked_once(store, opt_copy):
    case = store.run(REGRESSED, on=["opt-22"])
    opt_copy("twin", 22)
    store.worker.sweep()
    store.worker.attempt(case.runs.get(implementation__name="twin"))

    twin = case.runs.get(implementation__name="twin")
    assert (twin.outcome, twin.sightings.count()) == ("miscompile", 1)
    assert OracleCheck.objects.count() == 1


def test_a_result_without_the_oracle_is_not_passed_off_as_checked(store):
    case = store.run(REGRESSED, on=["opt-22"], oracle=False)
    assert (case.runs.get().outcome, case.runs.get().verdict) == ("ok", "")
    store.run(REGRESSED, on=["opt-22"])
    assert case.runs.get().outcome == "miscompile"
    store.run(REGRESSED, on=["opt-22"], oracle=False)
    assert case.runs.get().outcome == "miscompile"


def test_cpp_that_only_o2_gets_wrong_keeps_its_source_and_offers_the_captured_module(store):
    source = CORPUS / "reports" / "lifetime_restarted.cpp"
    case = store.run(source, passes="default<O2>")
    theirs = case.runs.get(implementation__name="opt-22")
    assert case.source.text == source.read_text()
    assert (theirs.outcome, theirs.stage) == ("miscompile", "in")
    assert case.runs.get(implementation__name="splitter").outcome == "ok"

    child = submission.submit_captured(theirs).case
    assert (child.parent, child.origin, child.input_id) == (case, Case.Origin.CAPTURED, theirs.captured_id)
    Run.objects.filter(case=child).exclude(implementation=theirs.implementation).delete()
    store.work()
    assert child.runs.get().outcome == "miscompile"
