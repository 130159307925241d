"""Runs the pipeline, and says which modules must then behave alike."""

from dataclasses import replace

from triage.running import pipelines
from triage.running.implementations.clang import Clang
from triage.running.job import Job
from triage.running.results import Outcome, Pair, Result, Stage

UNINSTRUMENTED = "the oracle was given the output of the same passes without those that instrument it"


def run(job: Job, so_far: Result) -> Result:
    driver = replace(job.driver, is_watched=True) if job.measures_costs else job.driver
    result = so_far.followed_by(driver.run(so_far.input, so_far.passes))
    if result.outcome.is_failure and (added := pipelines.demanded_first(job.passes, job.implementation.major)):
        alone = job.driver.run(so_far.input, added)
        if alone.outcome.is_failure:
            message = f"this version demands {added} first, which cannot take the input: {alone.message}"
            return replace(so_far, outcome=Outcome.UNREADABLE, message=message, input="", output="")
    if result.captured:
        # What the reference opt did is no fault of this implementation, but the case itself must show a difference.
        pairs = Pair(result.captured, result.output, Stage.IN), Pair(result.original, result.output)
        return replace(result, pairs=pairs)
    only_splits = pipelines.only_coroutine_passes(result.passes) or not job.implementation.traits.is_toolchain
    stage = Stage.IN if only_splits and pipelines.splits(job.passes) else None
    return _for_the_oracle(job, replace(result, pairs=(Pair(result.original, result.output, stage),)))


def _for_the_oracle(job: Job, result: Result) -> Result:
    """A sanitizer's checks are meant to change what the program does, so the output is judged without them."""
    driver = job.driver
    plain = driver.uninstrumented() if isinstance(driver, Clang) and result.outcome is Outcome.OK else None
    if plain is None or result.passes != plain.unit.flags.pipeline:
        return result
    finished = plain.invoke(result.input, "-S", f"-passes={result.passes}")
    pairs = (Pair(result.original, finished.stdout),) if finished.succeeded else ()
    return replace(result, pairs=pairs, rewrites=(*result.rewrites, UNINSTRUMENTED))


def diagnose(job: Job, result: Result) -> Result:
    return job.driver.diagnose(result)
