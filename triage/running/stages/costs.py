"""Reads what each coroutine of a C++ case costs, from the log of the passes. The back end adds its stack."""

from contextlib import suppress
from dataclasses import replace

from splitter.ir.errors import IRError
from triage.running.job import Job
from triage.running.results import Result
from triage.sandbox import children
from triage.sandbox.errors import ChildError


def run(job: Job, so_far: Result) -> Result:
    """A fault of ours in reading them must not cost the run its outcome. It then has none, which a comparison says."""
    if not (job.measures_costs and job.source):
        return so_far
    files = {path: text for path, text in job.source.unit.files.items() if "co_" in text}
    with suppress(ChildError, IRError):
        costs = children.call(_measure, so_far.emitted, so_far.output, so_far.log, files, limits=job.limits)
        return replace(so_far, costs=costs)
    return so_far


def _measure(emitted: str, output: str, log: str, files: dict[str, str]) -> str:
    from triage.costs.measuring import measure

    return measure(emitted, output, log, files)
