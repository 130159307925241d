"""Runs the pipeline, and says which modules must then behave alike."""

from dataclasses import replace

from triage.running import pipelines
from triage.running.job import Job
from triage.running.results import Outcome, Pair, Result, Stage


def run(job: Job, so_far: Result) -> Result:
    result = so_far.followed_by(job.driver.run(so_far.input, so_far.passes))
    if result.outcome.is_failure and (added := pipelines.demanded_first(job.passes, job.implementation.major)):
        alone = job.driver.run(so_far.input, added)
        if alone.outcome.is_failure:
            message = f"this version demands {added} first, which cannot take the input: {alone.message}"
            return replace(so_far, outcome=Outcome.UNREADABLE, message=message, input="", output="")
    if result.captured:
        # What the reference opt did is no fault of this implementation, but the case itself must show a difference.
        return replace(result, pairs=(Pair(result.captured, result.output, Stage.IN), Pair(job.text, result.output)))
    only_splits = pipelines.only_coroutine_passes(result.passes) or not job.implementation.traits.is_toolchain
    stage = Stage.IN if only_splits and pipelines.splits(job.passes) else None
    return replace(result, pairs=(Pair(job.text, result.output, stage),))


def diagnose(job: Job, result: Result) -> Result:
    return job.driver.diagnose(result)
