"""New, rebuilt and removed toolchains, and workers that disagree about one."""

import pytest

from triage.cases import buckets, overview, runs
from triage.cases.history import toolchains
from triage.cases.models import Implementation, Priority, Run, Worker
from triage.sandbox.errors import ToolchainError

FIXED_IN_18 = "alloca-in-stack-address-space.ll"


def run_on(name):
    return Run.objects.get(implementation__name=name)


def test_columns_are_the_splitter_the_opts_by_version_and_llvmlite(store, opt_copy):
    opt_copy("mine", 21)
    store.worker.sweep()
    names = [column.name for column in toolchains.columns()]
    assert (names[0], names[-4:]) == ("splitter", ["opt-21", "mine", "opt-22", "llvmlite"])


def test_a_new_toolchain_gets_every_stored_case_in_the_background(store, opt_copy):
    store.run(FIXED_IN_18, on=["opt-22"], oracle=False)
    opt_copy("mine", 17)
    assert store.worker.sweep()
    assert run_on("mine").priority == Priority.BACKGROUND
    store.work()
    assert run_on("mine").outcome == "invalid-output"


def test_someones_own_build_does_not_speak_for_its_version(store, opt_copy):
    opt_copy("mine", 17)
    store.worker.sweep()
    case = store.run(FIXED_IN_18, on=["mine", "opt-22"], oracle=False)
    assert case.failing and case.timeline == ""


def test_a_rebuilt_opt_never_serves_old_results(store, opt_copy):
    opt_copy("mine", 17)
    store.worker.sweep()
    case = store.run(FIXED_IN_18, on=["mine", "opt-22"], oracle=False)
    untouched = run_on("opt-22").finished_at

    opt_copy("mine", 18)
    store.worker.sweep()
    case.refresh_from_db()
    assert (run_on("mine").outcome, case.failing, buckets.live_faults().count()) == ("pending", False, 0)
    store.work()
    assert (run_on("mine").outcome, toolchains.named("mine").major) == ("ok", 18)
    assert run_on("opt-22").finished_at == untouched


def test_a_run_that_was_read_before_the_rebuild_is_not_done_on_the_old_build(store, opt_copy):
    opt_copy("mine", 17)
    store.worker.sweep()
    store.add(FIXED_IN_18, on=["mine"])
    stale = Run.objects.select_related("implementation").get()
    opt_copy("mine", 18)
    store.worker.sweep()
    store.worker.attempt(stale)
    assert run_on("mine").outcome == "pending"


def test_removing_keeps_results_and_drops_what_has_not_run(store, opt_copy):
    opt_copy("mine", 17)
    store.worker.sweep()
    finished = store.run(FIXED_IN_18, on=["mine"])
    waiting = store.add("alias-gep-before-begin.ll", on=["mine"])
    toolchains.registry().remove("mine")
    store.worker.sweep()

    assert "mine" not in [column.name for column in toolchains.columns()]
    assert overview.case_as_json(finished)["results"]["mine"]["outcome"] == "invalid-output"
    assert not waiting.runs.exists()
    with pytest.raises(ToolchainError):
        toolchains.runnable("mine")

    opt_copy("mine", 17)
    store.worker.sweep()
    assert finished.runs.get().done and waiting.runs.exists()


def test_a_name_stays_with_its_build_while_another_machine_has_that(store, opt_copy):
    opt_copy("mine", 17)
    store.worker.sweep()
    store.run(FIXED_IN_18, on=["mine"])
    offers = Worker.objects.get().toolchains
    elsewhere = Worker.objects.create(id="0" * 32, host="elsewhere", pid=1, jobs=1, toolchains=offers)

    opt_copy("mine", 18)
    store.worker.sweep()
    column = toolchains.named("mine")
    assert run_on("mine").done and store.worker.capabilities.disputed == ("mine",)
    assert [worker.host for worker in toolchains.takers()[column.pk]] == ["elsewhere"]

    elsewhere.delete()
    store.worker.sweep()
    assert not run_on("mine").done and column.pk in store.worker.capabilities.implementations


def test_a_removed_build_no_longer_sets_timelines(store, opt_copy):
    opt_copy("trunk", 22)
    store.worker.sweep()
    case = store.run("funclet-cleanup-shared-across-begin.ll", on=["opt-22", "trunk"], oracle=False)
    Implementation.objects.filter(name="trunk").update(version="30.0.0")
    runs.summarize([case.pk])
    case.refresh_from_db()
    assert case.timeline == "always broken (22 and 30)"
    toolchains.retire(toolchains.named("trunk"))
    case.refresh_from_db()
    assert case.timeline == "broken in 22"
