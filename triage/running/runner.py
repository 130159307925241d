"""A run: the stages that one case goes through on one implementation.

`run` finds the outcome as quickly as it can, and `diagnose` adds the evidence, which may take several more processes.
Whatever the input does to the implementation is an outcome; a failure of ours raises InfrastructureError.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.pipeline import PipelineError
from triage.sandbox.errors import ChildError

from .diagnostics import outcomes, placing
from .inspection import digest_of
from .job import Job, needs_reference
from .results import Outcome, Result
from .stages import leftovers, legibility, passes, preparation, reference

__all__ = ["Job", "diagnose", "needs_reference", "run"]


class RunStage(NamedTuple):
    """`run` gets an ok result, whose `output` is the module as it stands, and gives the next. Any other outcome ends
    the run. `diagnose` adds the evidence for a failure of this stage's own."""

    name: str
    run: Callable[[Job, Result], Result]
    diagnose: Callable[[Job, Result], Result] = lambda job, result: result


STAGES = (
    RunStage("reference", reference.run),
    RunStage("preparation", preparation.run),
    RunStage("passes", passes.run, passes.diagnose),
    RunStage("legibility", legibility.run),
    RunStage("leftovers", leftovers.run),
)


def run(job: Job) -> Result:
    """The outcome with its message and signatures; of a valid output, also the pairs that say whether it is right."""
    result = Result(Outcome.OK, passes=job.passes, output=job.text)
    for stage in STAGES:
        try:
            result = stage.run(job, result)
        except (IRError, PipelineError) as error:
            result = result.followed_by(Result(Outcome.UNREADABLE, outcomes.one_line(str(error))))
        except ChildError as error:
            message = outcomes.one_line(f"corotriage could not translate the input: {error}")
            result = result.followed_by(Result(Outcome.UNREADABLE, message))
        if result.outcome is not Outcome.OK:
            return replace(result, pairs=(), ended_by=stage.name)
    return result


def diagnose(job: Job, result: Result) -> Result:
    """What `run` gave, with all that explains it. The outcome and the signatures stay."""
    for stage in STAGES:
        if stage.name == result.ended_by and result.outcome.is_failure:
            result = stage.diagnose(job, result)
    result = placing.placed(job, result)
    if result.output:
        digest = digest_of(result.output, job.limits)
        result = replace(result, output_hash=digest.output_hash, frame_sizes=digest.frame_sizes)
    return replace(result, stderr=outcomes.shortened(result.stderr))
