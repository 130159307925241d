"""A run: the stages that one case goes through on one implementation.

`run` finds the outcome as quickly as it can, and `diagnose` adds the evidence, which may take several more processes.
Whatever the input does to the implementation is an outcome; a failure of ours raises InfrastructureError.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.pipeline import PipelineError
from triage.sandbox.errors import ChildError

from .diagnostics import outcomes, placing
from .inspection import digest_of
from .job import Job, needs_reference
from .results import Outcome, Result
from .source import CppSource
from .stages import back_end, costs, front_end, leftovers, legibility, passes, preparation, reference

__all__ = ["CppSource", "Job", "diagnose", "generate_code", "needs_reference", "run"]


class RunStage(NamedTuple):
    """`run` gets an ok result, whose `output` is the module as it stands, and gives the next. Any other outcome ends
    the run. `diagnose` adds the evidence for a failure of this stage's own."""

    name: str
    run: Callable[[Job, Result], Result]
    diagnose: Callable[[Job, Result], Result] = lambda job, result: result


STAGES = (
    RunStage("front end", front_end.run),
    RunStage("reference", reference.run),
    RunStage("preparation", preparation.run),
    RunStage("passes", passes.run, passes.diagnose),
    RunStage("legibility", legibility.run),
    RunStage("leftovers", leftovers.run),
    RunStage("costs", costs.run),
    RunStage("back end", back_end.run),
)


def run(job: Job) -> Result:
    """The outcome with its message and signatures; of a valid output, also the pairs that say whether it is right."""
    return _through(STAGES, job, Result(Outcome.OK, passes=job.passes, output=job.text, original=job.text))


def generate_code(job: Job, result: Result) -> Result:
    """The rest of a run that stopped at the verifier's verdict."""
    return _through([stage for stage in STAGES if stage.run is back_end.run], job, result)


def _through(stages: Iterable[RunStage], job: Job, result: Result) -> Result:
    for stage in stages:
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
    """What `run` gave, with all that explains it. The outcome and the signatures stay.

    A valid output of C++ is not cut into steps here: that is worth its time only once the whole has differed.
    """
    for stage in STAGES:
        if stage.name == result.ended_by and result.outcome.is_failure:
            result = stage.diagnose(job, result)
    if job.source is None or result.outcome is not Outcome.OK:
        result = placing.placed(job, result)
    if result.output and not result.output_hash:
        digest = digest_of(result.output, job.limits)
        result = replace(result, output_hash=digest.output_hash, frame_sizes=digest.frame_sizes)
    return replace(result, stderr=outcomes.shortened(result.stderr))
