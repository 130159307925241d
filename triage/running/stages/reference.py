"""For an implementation that only splits, the reference opt runs the passes before coro-split."""

import functools
from dataclasses import replace

from splitter.releases import SPLITTER_SPELLING
from triage.running import pipelines
from triage.running.capture import Capture, capture
from triage.running.implementations.opt import Opt
from triage.running.inspection import coroutines_of
from triage.running.job import Job, needs_reference
from triage.running.results import Outcome, Result

LARGEST_KEPT = 4 << 20  # characters


def run(job: Job, so_far: Result) -> Result:
    text, passes = so_far.output, so_far.passes
    if not (needs_reference(job.implementation, passes) and coroutines_of(text, job.limits)):
        return so_far
    if job.reference is None:
        advice = f"corotriage toolchains install {SPLITTER_SPELLING}"
        reason = f"the passes before coro-split need an opt, and there is none: {advice}"
        return so_far.followed_by(job.driver.declining(reason))

    before_splitting = _before_splitting if len(text) > LARGEST_KEPT else _kept_before_splitting
    captured = before_splitting(Opt(job.reference, job.limits), text, passes)
    if isinstance(captured, Result):
        return captured
    alone = pipelines.splitting_only(passes)
    return replace(
        so_far,
        output=captured.text,
        passes=alone,
        rewrites=(*so_far.rewrites, f"{job.reference.name} ran the passes before coro-split"),
        captured=captured.text,
        captured_passes=alone,
    )


def _before_splitting(opt: Opt, text: str, passes: str) -> Capture | Result:
    prepared = opt.prepare(text, passes)
    if captured := capture(opt, prepared.input, prepared.passes):
        return captured
    reason = opt.run(prepared.input, prepared.passes).message or "the pipeline never runs it"
    return Result(Outcome.UNREADABLE, f"{opt.implementation.name} does not get as far as coro-split: {reason}")


#: The splitter and llvmlite ask for the same, one soon after the other.
_kept_before_splitting = functools.lru_cache(maxsize=4)(_before_splitting)
