"""For an implementation that only splits, the reference opt runs the passes before coro-split."""

from dataclasses import replace

from splitter.releases import SPLITTER_SPELLING
from triage.running import pipelines
from triage.running.capture import capture
from triage.running.implementations.opt import Opt
from triage.running.inspection import coroutines_of
from triage.running.job import Job, needs_reference
from triage.running.results import Outcome, Result


def run(job: Job, so_far: Result) -> Result:
    text, passes = so_far.output, so_far.passes
    if not (needs_reference(job.implementation, passes) and coroutines_of(text, job.limits)):
        return so_far
    if job.reference is None:
        advice = f"corotriage toolchains install {SPLITTER_SPELLING}"
        reason = f"the passes before coro-split need an opt, and there is none: {advice}"
        return so_far.followed_by(job.driver.declining(reason))

    opt = Opt(job.reference, job.limits)
    prepared = opt.prepare(text, passes)
    captured = capture(opt, prepared.input, prepared.passes)
    if captured is None:
        reason = opt.run(prepared.input, prepared.passes).message or "the pipeline never runs it"
        return Result(Outcome.UNREADABLE, f"{job.reference.name} does not get as far as coro-split: {reason}")
    alone = pipelines.splitting_only(passes)
    return replace(
        so_far,
        output=captured.text,
        passes=alone,
        rewrites=(*so_far.rewrites, f"{job.reference.name} ran the passes before coro-split"),
        captured=captured.text,
        captured_passes=alone,
    )
