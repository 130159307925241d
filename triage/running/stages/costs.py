"""Reads what each coroutine of a C++ case costs, from the log of the passes. The back end adds its stack."""

from contextlib import suppress
from dataclasses import replace

from splitter.ir.errors import IRError
from triage.costs import log
from triage.running.job import Job
from triage.running.results import Result
from triage.sandbox import children
from triage.sandbox.errors import ChildError

from . import back_end


def run(job: Job, so_far: Result) -> Result:
    """A fault of ours in reading them must not cost the run its outcome. It then has none, which a comparison says."""
    if not (job.measures_costs and job.source):
        return so_far
    files = {path: text for path, text in job.source.unit.files.items() if "co_" in text}
    with suppress(ChildError, IRError):
        costs = children.call(_measure, so_far.emitted, so_far.output, so_far.log, files, limits=job.limits)
        return replace(so_far, costs=costs)
    return so_far


def afterwards(job: Job, finished: Result) -> Result:
    """For a valid output that was made without them. The compiler runs again, and the rest of the result stays."""
    if not job.measures_costs:
        return finished
    printed = replace(job.driver, is_watched=True).run(finished.input, finished.passes).log
    costs = run(job, replace(finished, log=printed)).costs
    if costs and finished.generated_code and (again := back_end.generate(job, finished.output, *log.FOR_THE_BACK_END)):
        costs = log.with_stack_sizes(costs, finished.output, again.stderr)
    return replace(finished, costs=costs)


def _measure(emitted: str, output: str, printed: str, files: dict[str, str]) -> str:
    from triage.costs.measuring import measure

    return measure(emitted, output, printed, files)
