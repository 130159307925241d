"""Builds and runs a version's program, or GCC's. This is the one way from the store to a native run."""

from typing import TYPE_CHECKING

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from triage.cases import reviews, runs
from triage.cases.history.toolchains import Capabilities
from triage.cases.models import Execution, OracleCheck, Run, State
from triage.cases.work import queue
from triage.clang import emitted
from triage.running import runner
from triage.running.results import Outcome
from triage.sandbox.errors import InfrastructureError

if TYPE_CHECKING:
    from triage.native.values import NativeTrial


def doable(capabilities: Capabilities) -> QuerySet[Execution]:
    """A run's comes once the oracle has spoken."""
    if not settings.EXECUTE:
        return Execution.objects.none()
    is_ready = Q(run__implementation__in=capabilities.implementations, run__state=State.DONE)
    return Execution.objects.filter(Q(run=None) | is_ready).exclude(run__verdict=OracleCheck.Verdict.PENDING)


def perform(execution: Execution, capabilities: Capabilities) -> None:
    from triage.native import executing

    if not settings.EXECUTE:
        raise InfrastructureError("this process has not been asked to run programs")
    case, compiler, trial = execution.case, "", None
    if execution.run:
        trial = _of_run(execution.run, capabilities)
    elif case.unit:
        compiler, trial = executing.execute_with_gcc(case.unit, case.input.text, capabilities.limits)
    with transaction.atomic():
        runs.lock_case(case.pk)
        queue.finish(execution, result=msgspec.to_builtins(trial), compiler=compiler)
        if trial and execution.run:
            reviews.request([case.pk], execution.priority + 1)


def _of_run(run: Run, capabilities: Capabilities) -> "NativeTrial | None":
    from triage.native import executing

    if run.outcome not in (Outcome.OK, Outcome.MISCOMPILE) or run.output is None:
        return None
    case, toolchain = run.case, capabilities.implementations[run.implementation_id]
    job = runner.Job(case.input.text, case.passes, toolchain, capabilities.limits, source=case.source_to_run())
    original = emitted.for_judging(run.emitted.text) if run.emitted else job.text
    is_known_wrong = run.verdict == OracleCheck.Verdict.DIFFERENT
    clangs = capabilities.registry.compilers()
    return executing.execute(job, original, run.output.text, clangs, is_known_wrong=is_known_wrong)
