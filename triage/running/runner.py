"""Runs one case on one implementation: translate, run in the sandbox, and say what came of it."""

import hashlib
import re
from dataclasses import replace

from splitter.ir.errors import IRError
from splitter.pipeline import coroutine_passes
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import DEFAULT_LIMITS, Limits
from triage.toolchains.implementations import NEWEST, Implementation, Kind, source_hash

from . import pipelines, preparation
from .capture import Capture, capture, capture_for
from .diagnostics import outcomes
from .implementations import corosplit, llvmlite
from .implementations.opt import Opt
from .results import Outcome, Pair, Result, Stage

JUDGING_CODE = ("triage.running", "triage.outputs", "splitter.ir", "splitter.versions")
BEING_SPLIT = re.compile(r'While splitting coroutine @"?(.*?)"?$', re.MULTILINE)
CLONE_SUFFIX = re.compile(r"\.(?:resume(?:\.\d+)?|destroy|cleanup|noalloc)$")


def run(
    text: str,
    passes: str,
    implementation: Implementation,
    limits: Limits = DEFAULT_LIMITS,
    *,
    reference: Implementation | None = None,
    brief: bool = False,
) -> Result:
    """Whatever the input does to the implementation is an outcome; a failure of ours raises InfrastructureError.

    `reference` is the opt that runs the passes before coro-split for the splitter and llvmlite. A `brief` result
    has the same outcome, message and signatures, and a valid output and its pairs, but nothing that explains.
    """
    try:
        if implementation.kind is Kind.OPT:
            result = _run_opt(Opt(implementation, limits), text, passes, brief)
        else:
            result = _run_built_in(implementation.kind, text, passes, reference, limits, brief)
    except IRError as error:
        return Result(Outcome.UNREADABLE, outcomes.one_line(str(error)))
    except ChildError as error:
        return Result(Outcome.UNREADABLE, outcomes.one_line(f"corotriage could not translate the input: {error}"))
    return result if brief else with_digest(result, limits)


def with_digest(result: Result, limits: Limits) -> Result:
    """This is all that an opt's brief result lacks, unless opt has failed by itself."""
    if not result.output:
        return result
    digest = preparation.digest_of(result.output, limits)
    return replace(result, output_hash=digest.output_hash, frame_sizes=digest.frame_sizes)


def reuse_key(passes: str, implementation: Implementation, reference: Implementation | None = None) -> str:
    """A result of a case stays good for as long as this stays the same."""
    parts = [passes, implementation.identity, *map(source_hash, JUDGING_CODE)]
    if implementation.kind is not Kind.OPT and reference and pipelines.optimises_first(passes):
        parts.append(reference.identity)
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _run_opt(opt: Opt, text: str, passes: str, brief: bool) -> Result:
    spelt = preparation.prepared(text, opt.toolchain.major, opt.limits)
    result = replace(opt.run(spelt.text, passes, brief=brief), input=spelt.text, rewrites=spelt.rewrites)
    if pipelines.only_coroutine_passes(passes) or not pipelines.splits(passes):
        return _with_pair(result, text, Stage.IN if pipelines.splits(passes) else None)
    if result.outcome is Outcome.OK:
        return _with_stages(opt, result, text, passes)
    if result.outcome.is_failure and pipelines.optimises_first(passes) and not brief:
        return _with_failing_capture(opt, result, passes)
    return result


def _with_pair(result: Result, before: str, stage: Stage | None) -> Result:
    return replace(result, pairs=(Pair(before, result.output, stage),)) if result.outcome is Outcome.OK else result


def _with_stages(opt: Opt, result: Result, text: str, passes: str) -> Result:
    """Cuts a longer pipeline's work into what the oracle can judge by itself: splitting, and what surrounds it."""
    alone = pipelines.splitting_only(passes)
    if not pipelines.optimises_first(passes):
        split = opt.run(result.input, alone, brief=True)
        if split.outcome is not Outcome.OK:
            return _with_pair(result, text, None)
        return replace(result, pairs=(Pair(text, result.output, Stage.AFTER), Pair(text, split.output, Stage.IN)))

    captured = capture(opt, result.input, passes)
    if captured is None:
        return _with_pair(result, text, None)
    split = opt.run(captured.text, alone, brief=True)
    pairs = [Pair(text, result.output, None), Pair(text, captured.text, Stage.BEFORE)]
    if split.outcome is Outcome.OK:
        pairs.insert(1, Pair(captured.text, split.output, Stage.IN))
        pairs += [Pair(captured.text, result.output, Stage.AFTER)] * captured.exact
    return replace(result, pairs=tuple(pairs), captured=captured.text, captured_passes=alone)


def _with_failing_capture(opt: Opt, result: Result, passes: str) -> Result:
    """Looks for a capture on which splitting alone fails in the same way: that shows the fault to lie in it."""
    if result.outcome in (Outcome.TIMEOUT, Outcome.OUT_OF_MEMORY):
        return result
    alone = pipelines.splitting_only(passes)

    def shows_fault(candidate: Capture) -> bool:
        return not set(opt.run(candidate.text, alone, brief=True).signatures).isdisjoint(result.signatures)

    captured = capture(opt, result.input, passes)
    reproduced = captured is not None and shows_fault(captured)
    if not reproduced and not (captured and captured.exact) and (coroutine := _coroutine_at_fault(result)):
        exact = capture_for(opt, result.input, passes, coroutine)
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
    return CLONE_SUFFIX.sub("", result.failures[0].function) if result.failures else ""


def _run_built_in(
    kind: Kind, text: str, passes: str, reference: Implementation | None, limits: Limits, brief: bool
) -> Result:
    """These two only split. What a pipeline does before that, a real opt does for them."""
    declined = Outcome.UNSUPPORTED if kind is Kind.SPLITTER else Outcome.UNREADABLE
    if unknown := pipelines.unknown_coroutine_passes(passes):
        return Result(declined, f"unknown pass '{unknown[0]}'")
    if not (coroutine_passes(passes) if kind is Kind.SPLITTER else pipelines.splits(passes)):
        return Result(declined, f"the pipeline splits no coroutine, and {kind} does nothing else")
    run_passes = corosplit.run if kind is Kind.SPLITTER else llvmlite.run
    if not (pipelines.optimises_first(passes) and preparation.coroutines_of(text, limits)):
        return _with_pair(run_passes(text, coroutine_passes(passes), limits, brief=brief), text, Stage.IN)

    if reference is None:
        advice = f"corotriage toolchains install {NEWEST}"
        return Result(declined, f"the passes before coro-split need an opt, and there is none: {advice}")
    opt = Opt(reference, limits)
    spelt = preparation.prepared(text, reference.major, limits).text
    captured = capture(opt, spelt, passes)
    if captured is None:
        reason = opt.run(spelt, passes, brief=True).message or "the pipeline never runs it"
        return Result(Outcome.UNREADABLE, f"{reference.name} does not get as far as coro-split: {reason}")
    alone = pipelines.splitting_only(passes)
    result = _with_pair(run_passes(captured.text, alone, limits, brief=brief), captured.text, Stage.IN)
    rewrites = (f"{reference.name} ran the passes before coro-split", *result.rewrites)
    return replace(result, rewrites=rewrites, captured=captured.text, captured_passes=alone)
