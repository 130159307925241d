"""A review's part in native runs: it holds each to what is expected, and blames the runs that nothing else has."""

from dataclasses import replace
from typing import TYPE_CHECKING

from triage.cases import buckets
from triage.cases.models import Case, Execution, Run
from triage.cases.storage.storable import storable
from triage.running.results import Outcome, Stage

if TYPE_CHECKING:
    from triage.native.comparing import NativeFinding
    from triage.oracle.behaviour.values import Behaviour


def of_front_ends(case: Case, runs: list[Run]) -> "dict[Run, Behaviour]":
    """What each run's IR does when no pass has touched it, where that is beyond doubt."""
    trials = {execution.run_id: execution.trial for execution in case.executions.all()}
    behaviours = {run: trial.of_the_ir for run in runs if (trial := trials.get(run.pk))}
    return {run: behaviour for run, behaviour in behaviours.items() if behaviour.label}


def take_back(case: Case) -> None:
    """Call these two with the case locked."""
    for run in case.runs.exclude(native=""):
        if run.native == Run.Native.WRONG:
            buckets.acquit(run)
        run.native = ""
        run.save(update_fields=["native"])


def give(case: Case, expected: str | None, *, is_programs_fault: bool) -> None:
    executions = list(case.executions.exclude(result=None).select_related("run__implementation", "run__oracle"))
    if not executions:
        return
    from triage.native.comparing import compare

    programs = [each.trial.program for each in executions if each.trial and each.run]
    for execution in executions:
        run = execution.run
        if run is None or not run.finished_at or not execution.trial:
            continue
        has_undefined_behaviour = is_programs_fault or bool(
            expected is None and run.oracle and run.oracle.has_undefined_main
        )
        finding = _tempered(compare(execution.trial, expected, programs), run, has_undefined_behaviour)
        Execution.objects.filter(pk=execution.pk).update(verdict=finding.verdict, message=storable(finding.message))
        if finding.verdict == "same":
            run.native = Run.Native.RIGHT
        elif finding.verdict == "different" and run.outcome == Outcome.OK:
            run.native = Run.Native.WRONG
            message = f"Run natively, the program {finding.message}."
            buckets.convict(run, finding.signature, message, _stage(finding, run))
        run.save(update_fields=["native"])


def _tempered(finding: "NativeFinding", run: Run, has_undefined_behaviour: bool) -> "NativeFinding":
    if finding.verdict != "different":
        return finding
    if has_undefined_behaviour:
        return replace(finding, verdict="inconclusive", message=f"it {finding.message}, but it has undefined behaviour")
    if finding.is_in_the_ir and not run.has_own_front_end:
        return replace(finding, verdict="inconclusive", message=f"it {finding.message}, but the input is as wrong")
    return finding


def _stage(finding: "NativeFinding", run: Run) -> str:
    if finding.is_in_the_ir:
        return Stage.FRONT_END
    return Stage.BACK_END if finding.is_in_back_end and run.verdict == "same" else ""
