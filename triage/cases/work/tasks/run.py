"""Runs one case on one implementation."""

import dataclasses
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from triage.cases import buckets, executions, reviews, runs
from triage.cases.history.toolchains import Capabilities, fingerprint_of, judged_by, reuse_key
from triage.cases.models import Blob, OracleCheck, OraclePair, Priority, Run
from triage.cases.storage import deletion
from triage.cases.storage.storable import storable_json
from triage.cases.work import doorbell, queue, verdicts
from triage.running import runner
from triage.running.diagnostics import placing
from triage.running.results import Outcome, Pair, Result
from triage.running.stages import back_end
from triage.running.stages import costs as costs_stage
from triage.sandbox.errors import InfrastructureError
from triage.toolchains.implementations import Implementation

RELATED = ("case", "implementation", "execution")
MODULES = ("emitted", "input", "captured", "output", "costs")
SMALL_INPUT = 100_000  # bytes


def doable(capabilities: Capabilities) -> QuerySet[Run]:
    return Run.objects.filter(implementation__in=capabilities.implementations).select_related(*RELATED)


def fetch_small_inputs(waiting: Sequence[Run]) -> None:
    """In one query, for runs of a few hundred cases that share their `Case` objects. Each would else make its own."""
    cases = {run.case for run in waiting}
    small = Blob.objects.filter(size__lt=SMALL_INPUT).in_bulk([case.input_id for case in cases])
    for case in cases:
        if case.input_id in small:
            case.input = small[case.input_id]


def perform(run: Run, capabilities: Capabilities) -> None:
    implementation = capabilities.implementations.get(run.implementation_id)
    if implementation is None or fingerprint_of(implementation) != run.implementation.fingerprint:
        raise InfrastructureError(f"{run.implementation.name} has changed since the worker last looked")

    job = _job(run, implementation, capabilities)
    if run.finished_at and run.reuse_key == reuse_key(job.passes, implementation, capabilities.reference):
        _follow_up(run, job, capabilities)
        return

    # Outcomes that someone is waiting for come before the back end, and before the evidence for a failure.
    is_urgent = run.outcome == Outcome.PENDING and run.priority < Priority.EVIDENCE
    is_cut_short = is_urgent and back_end.is_due(job, job.text)
    result = runner.run(dataclasses.replace(job, generates_code=False) if is_cut_short else job)
    if is_urgent and result.outcome.is_failure and not result.outcome.is_limit and _holds_up_others(run, capabilities):
        _show_outcome(run, result)
        return
    result = runner.diagnose(job, result)
    _save(run, result, capabilities, goes_on=is_cut_short and result.outcome is Outcome.OK)


def _job(run: Run, implementation: Implementation, capabilities: Capabilities) -> runner.Job:
    case = run.case
    return runner.Job(
        case.input.text,
        case.passes,
        implementation,
        capabilities.limits,
        capabilities.reference,
        case.source_to_run(),
        generates_code=run.wants_oracle or case.has_unit,
        wants_costs=run.wants_costs,
    )


def _follow_up(run: Run, job: runner.Job, capabilities: Capabilities) -> None:
    """A valid output is stored. What is left is the back end, and for C++ the costs and the placing of a miscompile."""
    texts = {field: blob.text for field in MODULES if (blob := getattr(run, field))}
    stored = dataclasses.replace(run.details, seconds=run.seconds or 0.0, **texts)
    if stored.outcome is Outcome.OK and not stored.costs:
        stored = costs_stage.afterwards(job, stored)
    result = runner.generate_code(job, stored) if stored.outcome is Outcome.OK and not stored.back_end else stored
    if result.outcome is not stored.outcome:
        _save(run, runner.diagnose(job, result), capabilities, is_follow_up=True)
    elif job.source and run.oracle and run.oracle.verdict == OracleCheck.Verdict.DIFFERENT:
        whole = run.oracle.pairs.get(position=0)
        result = dataclasses.replace(result, pairs=(Pair(whole.before.text, whole.after.text),))
        if run.oracle.position == 0 and (example := run.oracle.counterexample):
            from triage.judging import in_source

            result = dataclasses.replace(result, in_source=in_source(example, result.emitted, capabilities.limits))
        _save(run, placing.placed(job, result), capabilities, is_follow_up=True)
    else:
        evidence, costs = Blob.of(_evidence(result)), Blob.of(result.costs) if result.costs else None
        replaced = run.evidence_id, run.costs_id
        with transaction.atomic():
            Blob.store([evidence, costs])
            is_failing = runs.lock_case(run.case_id)
            queue.finish(
                run,
                evidence_id=evidence.digest,
                costs_id=costs and costs.digest,
                seconds=result.seconds,
                generated_code=result.generated_code,
            )
            deletion.collect_blobs(filter(None, replaced))
            if is_failing:
                runs.summarize([run.case_id])


def _holds_up_others(run: Run, capabilities: Capabilities) -> bool:
    """Whether a run that is at least as urgent waits for this one's slot."""
    return queue.due(doable(capabilities)).filter(priority__lte=run.priority).exists()


def _show_outcome(run: Run, result: Result) -> None:
    """The run is not done: it waits again, for its evidence."""
    with transaction.atomic():
        runs.lock_case(run.case_id)
        queue.release(run, outcome=result.outcome, message=result.message, priority=Priority.EVIDENCE)
        runs.summarize([run.case_id])
        doorbell.ring()


def _save(
    run: Run, result: Result, capabilities: Capabilities, *, goes_on: bool = False, is_follow_up: bool = False
) -> None:
    texts = {field: getattr(result, field) for field in MODULES} | {"evidence": _evidence(result)}
    pairs = result.pairs if run.wants_oracle else ()
    # The same text often has several parts to play, and may be large.
    distinct = {*filter(None, texts.values()), *(text for pair in pairs for text in (pair.before, pair.after))}
    blobs = {text: Blob.of(text) for text in distinct - {run.case.input.text}}
    known = {run.case.input.text: run.case.input} | blobs
    question = [
        OraclePair(position=position, before=known[pair.before], after=known[pair.after], stage=pair.stage or "")
        for position, pair in enumerate(pairs)
    ]
    # An outdated result gives way only to a whole one, or a miscompile would read as ok until the oracle has spoken.
    is_replacement = run.finished_at is not None
    must_ask = is_replacement and question and not verdicts.is_answered(question)
    answer = verdicts.work_out(question, capabilities.limits) if must_ask else None
    causes = buckets.causes_in(result, capabilities.limits)

    leftovers = deletion.collecting_leftovers(Run.objects.filter(pk=run.pk)) if is_replacement else nullcontext()
    with transaction.atomic(), leftovers:
        Blob.store(blobs.values())
        check = verdicts.ask(question, runs.follow_up(run.priority), answer) if question else None
        was_failing = runs.lock_case(run.case_id)
        fields = _columns(run, result, capabilities) | {
            "oracle_id": check.pk if check else None,
            "verdict": check.verdict if check else "",
            "reason": check.reason if check else "",
            **{f"{field}_id": known[text].digest if text else None for field, text in texts.items()},
        }
        if not is_replacement:  # no one else writes to a run that has no result, and each field costs Django time
            fields = {name: value for name, value in fields.items() if value != getattr(run, name)}
        if goes_on:
            queue.release(run, priority=Priority.EVIDENCE, **fields)
        else:
            queue.finish(run, **fields)
        if is_replacement:
            run.sightings.all().delete()
        buckets.record(run, result.signatures, causes)
        if check:
            verdicts.blame(run, check, is_placed=is_follow_up)
        reviews.note(check, run)
        executions.renew(run)
        if goes_on:
            doorbell.ring()
        if was_failing or run.is_failure:
            runs.summarize([run.case_id])


def _columns(run: Run, result: Result, capabilities: Capabilities) -> dict[str, Any]:
    implementation = capabilities.implementations[run.implementation_id]
    return {
        "outcome": result.outcome,
        "message": result.message,
        "stage": result.stage or "",
        "native": "",
        "compiled_by": result.compiled_by,
        "generated_code": result.generated_code,
        "is_borrowed": result.is_borrowed and implementation.traits.is_toolchain,
        "seconds": result.seconds,
        "output_hash": result.output_hash,
        "frame_sizes": result.frame_sizes,
        "frame_bytes": sum(result.frame_sizes.values()),
        "reuse_key": reuse_key(run.case.passes, implementation, capabilities.reference),
        "judged_by": judged_by(implementation),
        "finished_at": timezone.now(),
    }


def _evidence(result: Result) -> str:
    """What `Run.details` reads back. Leaving out what has a column lets runs that went alike share one blob."""
    rest = dataclasses.replace(
        result, input="", output="", captured="", emitted="", log="", costs="", original="", pairs=(), seconds=0.0
    )
    return storable_json(rest)
