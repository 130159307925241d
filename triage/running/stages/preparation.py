"""Puts the module and the pipeline into the form that the implementation takes."""

from splitter.pipeline import parse
from triage.running.job import Job
from triage.running.results import Result


def run(job: Job, so_far: Result) -> Result:
    parse(so_far.passes)  # a malformed one goes no further
    return so_far.followed_by(job.driver.prepare(so_far.output, so_far.passes))
