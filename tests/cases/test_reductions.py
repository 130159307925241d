import pytest
from django.core.exceptions import ValidationError

from tests.llvm import PIPELINE, opt
from triage.cases import handover, reductions
from triage.cases.history import toolchains
from triage.cases.models import Blob, Case, Reduction
from triage.cases.storage import deletion
from triage.cases.work.tasks.reduction import _Recorder

FAILING = "dynamic-alloca-between-suspends.ll"
MESSAGE = "Coroutines cannot handle non static allocas yet"


def failing_run(store, name=FAILING):
    return store.run(name, on=["opt-22"], oracle=False).runs.get()


def reduce_now(store, reduction):
    """Leaves the runs of the reduced case waiting."""
    store.worker.attempt(reduction)
    reduction.refresh_from_db()


def test_the_result_is_a_linked_case_that_runs_on_every_version(store):
    run = failing_run(store)
    reduction = reductions.start_for_run(run)
    assert (reduction.status, reduction.lines) == ("waiting", 75)
    reduce_now(store, reduction)

    result = reduction.result
    assert (reduction.status, reduction.lines) == ("finished", result.input.lines) and reduction.lines < 45
    assert (result.parent, result.origin, result.passes) == (run.case, "reduced", run.case.passes)
    assert result.name == "dynamic-alloca-between-suspends.reduced.ll"
    assert {each.implementation for each in result.runs.all()} == set(toolchains.columns())
    assert reductions.start_for_run(run) == reduction and Reduction.objects.get().status == "finished"

    deletion.delete_case(result)
    assert not Blob.objects.filter(pk__in=[result.input_id, reduction.best_id]).exists()
    reduction.refresh_from_db()
    assert reduction.status == "finished" and reduction.is_result_deleted
    reduction = reductions.start_for_run(run)
    assert (reduction.status, reduction.lines) == ("waiting", 75)
    deletion.delete_case(run.case)
    assert not Blob.objects.exists()


def test_cancelling_keeps_the_best_so_far_and_continuing_starts_from_it(store, monkeypatch):
    reduction = reductions.start_for_run(failing_run(store))
    note = _Recorder.note

    def cancelling(recorder, progress):
        note(recorder, progress)
        if progress.lines < 60:
            reductions.cancel(Reduction.objects.get())

    with monkeypatch.context() as patch:
        patch.setattr(_Recorder, "note", cancelling)
        reduce_now(store, reduction)
    kept, trials = reduction.result, reduction.trials
    assert reduction.status == "cancelled" and kept.input == reduction.best
    assert MESSAGE in opt(kept.input.text, f"-passes={PIPELINE}").stderr
    assert kept.name.endswith(".partly-reduced.ll") and reduction.is_half_way
    store.worker.attempt(kept.runs.get(implementation__name="opt-22"))
    assert "cancelled half-way" in handover.markdown_report(reduction.case).remarks[1]

    reduce_now(store, reductions.start(reduction.case, reduction.implementation, reduction.signature))
    reduction.refresh_from_db()
    assert reduction.status == "finished" and reduction.lines < kept.input.lines and reduction.trials > trials
    assert list(reduction.case.children.all()) == [reduction.result] and not reduction.is_half_way


def test_cancelling_before_it_starts_makes_no_case(store):
    reduction = reductions.start_for_run(failing_run(store))
    reductions.cancel(reduction)
    store.work()
    assert (reduction.status, reduction.result, Case.objects.count()) == ("cancelled", None, 1)


def test_each_fault_of_a_run_has_its_own(store):
    run = failing_run(store, "async_exceptions.llvm19.ll")
    assert "dominate" in reductions.start_for_run(run).signature
    assert "funclet" in reductions.start_for_run(run, "funclet").signature
    assert run.case.reductions.count() == 2
    with pytest.raises(ValidationError, match="No fault on opt-22 has that text"):
        reductions.start_for_run(run, "nonsense")


def test_a_fault_that_does_not_show_ends_it_for_good(store):
    case = store.add("alias-gep-before-begin.ll", on=[])
    reduction = reductions.start(case, toolchains.named("opt-22"), "verifier: anything")
    reduce_now(store, reduction)
    assert (reduction.status, reduction.error) == ("failed", "") and "does not fail on opt-22" in reduction.message
