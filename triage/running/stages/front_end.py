"""From C++ to IR: by the toolchain's own clang, or else the IR that came in with the case."""

from dataclasses import replace

from triage.clang import compiling, emitted
from triage.running.diagnostics import outcomes
from triage.running.implementations.clang import Clang
from triage.running.job import Job
from triage.running.results import Outcome, Result, Stage


def run(job: Job, so_far: Result) -> Result:
    source, driver = job.source, job.driver
    if source is None:
        return so_far
    if not isinstance(driver, Clang):
        if not source.emitted:
            return Result(Outcome.UNREADABLE, "it has no clang of its own, and no other got as far as IR")
        return replace(so_far, emitted=source.emitted, compiled_by=source.version, is_borrowed=True)

    so_far = replace(so_far, compiled_by=driver.compiler.version)
    text = source.emitted
    if source.identity != driver.compiler.identity:
        with compiling.laid_out(source.unit) as workspace:
            finished = outcomes.as_opt_ends(workspace.emit(driver.compiler, job.limits))
        so_far = replace(so_far, seconds=finished.seconds, command=driver.command())
        if rejection := compiling.rejection(source.unit, finished):
            hint = ", which may be preprocessed for another version" * source.unit.is_preprocessed
            message = outcomes.one_line(f"clang rejects the source{hint}: {rejection}")
            return so_far.followed_by(Result(Outcome.UNREADABLE, message, stderr=finished.stderr))
        if not finished.succeeded:
            failure = outcomes.of_failed_program(
                finished,
                job.limits,
                lambda: driver.from_source(*compiling.FRONT_END_ONLY, with_symbols=True),
            )
            return so_far.followed_by(replace(failure, stage=Stage.FRONT_END))
        text = finished.stdout

    module = emitted.for_compiling(text)
    judged = emitted.without_use_lists(module)
    is_own_pipeline = job.passes == source.unit.flags.pipeline
    return replace(so_far, emitted=text, original=judged, output=module if is_own_pipeline else judged)
