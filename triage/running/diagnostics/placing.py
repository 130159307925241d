"""Under a pipeline that does more than split: whether a fault lies before, in or after splitting."""

import re
from dataclasses import replace

from triage.outputs.names import coroutine_of
from triage.running import pipelines
from triage.running.capture import Capture, capture, capture_for
from triage.running.implementations.opt import Opt
from triage.running.job import Job
from triage.running.results import Outcome, Pair, Result, Stage

BEING_SPLIT = re.compile(r'While splitting coroutine @"?(.*?)"?$', re.MULTILINE)


def has_steps(job: Job) -> bool:
    does_more = not pipelines.only_coroutine_passes(job.passes)
    return job.implementation.traits.is_toolchain and pipelines.splits(job.passes) and does_more


def placed(job: Job, result: Result) -> Result:
    opt = job.driver
    if not (has_steps(job) and isinstance(opt, Opt)) or result.stage in (Stage.FRONT_END, Stage.BACK_END):
        return result
    if result.outcome is Outcome.OK:
        return _with_steps(job, opt, result) if len(result.pairs) == 1 else result
    if result.outcome.is_failure and not result.outcome.is_limit and pipelines.optimises_first(result.passes):
        return _with_failing_capture(job, opt, result)
    return result


def _with_steps(job: Job, opt: Opt, result: Result) -> Result:
    """Cuts the pipeline's work into what the oracle can judge by itself: splitting, and what surrounds it."""
    (whole,) = result.pairs
    alone = pipelines.splitting_only(result.passes)
    if not pipelines.optimises_first(result.passes):
        split = opt.run(result.input, alone)
        if split.outcome is not Outcome.OK:
            return result
        return replace(result, pairs=(replace(whole, stage=Stage.AFTER), Pair(whole.before, split.output, Stage.IN)))

    captured = capture(opt, result.input, result.passes, job.reference)
    if captured is None:
        return result
    steps = [Pair(whole.before, captured.text, Stage.BEFORE)]
    split = opt.run(captured.text, alone)
    if split.outcome is Outcome.OK:
        steps.insert(0, Pair(captured.text, split.output, Stage.IN))
        if captured.exact:
            steps.append(Pair(captured.text, whole.after, Stage.AFTER))
    return replace(result, pairs=(whole, *steps), captured=captured.text, captured_passes=alone)


def _with_failing_capture(job: Job, opt: Opt, result: Result) -> Result:
    """Looks for a capture on which splitting alone fails in the same way: that shows the fault to lie in it."""
    alone = pipelines.splitting_only(result.passes)

    def shows_fault(candidate: Capture) -> bool:
        return not set(opt.run(candidate.text, alone).signatures).isdisjoint(result.signatures)

    captured = capture(opt, result.input, result.passes, job.reference)
    reproduced = captured is not None and shows_fault(captured)
    if not reproduced and not (captured and captured.exact) and (coroutine := _coroutine_at_fault(result)):
        exact = capture_for(opt, result.input, result.passes, coroutine)
        if exact and shows_fault(exact):
            captured, reproduced = exact, True
    if captured is None:
        return result
    if reproduced and result.stage is not Stage.BEFORE:
        result = replace(result, failing_pass="coro-split", stage=Stage.IN)
    return replace(result, captured=captured.text, captured_passes=alone)


def _coroutine_at_fault(result: Result) -> str:
    if being_split := BEING_SPLIT.search(result.stderr):
        return being_split[1]
    return coroutine_of(result.failures[0].function) if result.failures else ""
