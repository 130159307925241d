"""What a lit test is made of: the IR, the passes, and the outputs that are right and wrong."""

from collections.abc import Sequence
from dataclasses import replace

from django.conf import settings

from triage.cases.comparing import comparisons
from triage.cases.history import toolchains
from triage.cases.models import OracleCheck, Run
from triage.judging import ask_oracle
from triage.report import lit
from triage.running import pipelines, runner
from triage.running.results import LEFT_UNSPLIT, Outcome, Stage
from triage.sandbox.errors import ToolchainError
from triage.toolchains.implementations import our_splitter

from .choosing import input_of, passes_of, places_of


def reproducer_of(run: Run, runs: Sequence[Run]) -> lit.Reproducer:
    return _splitting_alone(run) or _whole_pipeline(run, runs)


def _reproducer(run: Run, ir: str, passes: str) -> lit.Reproducer:
    suspects = [lit.Suspect(failure.function) for failure in run.details.failures]
    suspects += [lit.Suspect(place.function.removeprefix("@").strip('"'), code) for place, code in places_of(run)]
    return lit.Reproducer(
        ir=ir,
        passes=passes,
        outcome=Outcome(run.outcome),
        suspects=tuple(suspects),
        generates_code=run.stage == Stage.BACK_END,
        needs_assertions=run.implementation.traits.has_assertions,
    )


def _whole_pipeline(run: Run, runs: Sequence[Run]) -> lit.Reproducer:
    """The case as it is. The splitter's output counts only if the pipeline does nothing but split."""
    right = [
        other
        for other in runs
        if other.outcome == Outcome.OK and other.emitted_id == run.emitted_id
        if other.verdict == OracleCheck.Verdict.SAME or run.outcome != Outcome.MISCOMPILE
    ]

    opts = {other.output_hash: other for other in right if other.implementation.traits.is_toolchain}
    splitter_is_right = any(other.implementation.traits.is_ours for other in right)
    passes = passes_of(run)
    return replace(
        _reproducer(run, input_of(run), passes),
        right=tuple(
            other.output.text for other in reversed(opts.values()) if other.output and passes == run.case.passes
        ),
        splitter_is_right=splitter_is_right and pipelines.only_coroutine_passes(passes),
        wrong=run.output.text if run.output else "",
        is_left_unsplit=LEFT_UNSPLIT in run.details.signatures,
        oldest_version=min(map(comparisons.spelling_of, [run, *opts.values()])),
    )


def _splitting_alone(run: Run) -> lit.Reproducer | None:
    """A test of the coroutine passes alone, on what coro-split got, if those show a longer pipeline's fault."""
    if pipelines.only_coroutine_passes(passes_of(run)) or run.stage != Stage.IN:
        return None
    ir = run.captured.text if run.captured else input_of(run)
    passes = run.details.captured_passes or pipelines.splitting_only(run.case.passes)
    if run.outcome == Outcome.MISCOMPILE and run.oracle:
        wrong = run.oracle.pair.after.text
    else:
        try:
            toolchain = toolchains.registry().get(run.implementation.name)
        except ToolchainError:
            return None  # only a worker has it
        job = runner.Job(ir, passes, toolchain, settings.LIMITS)
        again = runner.diagnose(job, runner.run(job))
        if set(again.signatures).isdisjoint(run.details.signatures):
            return None
        wrong = again.output

    ours = runner.run(runner.Job(ir, passes, our_splitter(), settings.LIMITS))
    is_right = ours.outcome is Outcome.OK
    if is_right and run.outcome == Outcome.MISCOMPILE:
        is_right = ask_oracle(ir, ours.output, settings.LIMITS).verdict == "same"
    return replace(_reproducer(run, ir, passes), splitter_is_right=is_right, wrong=wrong)
