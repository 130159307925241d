"""Runs our splitter in a warm child, and holds its input and output to LLVM's own verifier."""

import shlex
import time
from dataclasses import dataclass, replace

from splitter.explanation import Explanation
from splitter.ir.errors import IRError, UnsupportedError
from splitter.pipeline import coroutine_passes
from triage.running import pipelines
from triage.running.diagnostics import outcomes, signatures
from triage.running.results import Outcome, Result, StackFrame, VerifierFailure
from triage.sandbox import children
from triage.sandbox.errors import ChildCrash, ChildError
from triage.sandbox.limits import Limits
from triage.toolchains.launching import our_program

from . import llvmlite
from .driver import Driver


@dataclass(frozen=True)
class SplitterOutput:
    output: str
    explanations: list[Explanation]
    seconds: float


class Corosplit(Driver):
    def declining(self, reason: str) -> Result:
        return Result(Outcome.UNSUPPORTED, reason)

    def prepare(self, text: str, passes: str) -> Result:
        if unknown := pipelines.unknown_coroutine_passes(passes):
            return self.declining(f"unknown pass '{unknown[0]}'")
        if not (ours := coroutine_passes(passes)):
            return self.declining("the pipeline splits no coroutine, and splitter does nothing else")
        command = shlex.join([our_program("corosplit"), "-S", f"-passes={ours}", "input.ll"])
        return self._prepared(text, ours, command, exact=False)

    def run(self, text: str, passes: str) -> Result:
        started = time.perf_counter()
        try:
            result = self._judged(text, passes)
        except UnsupportedError as refusal:
            result = self.declining(outcomes.one_line(str(refusal)))
        except IRError as error:
            result = Result(Outcome.UNREADABLE, outcomes.one_line(str(error)))
        except ChildCrash as crash:
            result = _of_crash(crash)
        except ChildError as limit:
            result = outcomes.of_child_limit(limit)
        return replace(result, seconds=result.seconds or time.perf_counter() - started)

    def diagnose(self, failure: Result) -> Result:
        return llvmlite.with_places(failure, self.limits)

    def _judged(self, text: str, passes: str) -> Result:
        before = llvmlite.examine(text, self.limits)
        if before.why_unreadable:
            return Result(Outcome.UNREADABLE, before.why_unreadable)

        split = children.call(_split, text, passes, limits=self.limits)
        result = verified(split.output, before, self.limits)
        if result.outcome is Outcome.OK and not split.explanations:
            result = replace(result, message=outcomes.NOTHING_TO_SPLIT)
        return replace(result, explanations=tuple(split.explanations), seconds=split.seconds)


def verified(output: str, examined_input: llvmlite.Examined, limits: Limits) -> Result:
    """The outcome that an output earns. Debug info that came in broken is not held against it."""
    examined = llvmlite.examine(output, limits)
    if examined.syntax_error:
        return _unparsable(examined.why_unreadable, examined.syntax_error, output)
    if examined.complaints:
        return llvmlite.invalid_output(examined.complaints, output)
    if examined.debug_info_complaints and not examined_input.debug_info_complaints:
        return llvmlite.invalid_output(examined.debug_info_complaints, output)
    return Result(Outcome.OK, output=output)


def _unparsable(reason: str, stderr: str, output: str) -> Result:
    error = outcomes.PARSE_ERROR.search(stderr)
    failure = VerifierFailure(error[3], line=int(error[1])) if error else VerifierFailure(reason)
    return Result(
        Outcome.INVALID_OUTPUT,
        f"the output does not parse: {reason}",
        output=output,
        stderr=stderr,
        signatures=signatures.of_verifier([failure.message]),
        failures=(failure,),
    )


def _of_crash(crash: ChildCrash) -> Result:
    return Result(
        Outcome.CRASH,
        outcomes.one_line(crash.message),
        stderr=crash.stderr,
        signatures=(signatures.of_exception(crash.message, crash.frames),),
        stack=tuple(StackFrame(function, "") for function in crash.frames),
    )


def _split(text: str, passes: str) -> SplitterOutput:
    import splitter

    started = time.perf_counter()
    output, explanations = splitter.split_and_explain(text, passes)
    return SplitterOutput(output, explanations, time.perf_counter() - started)
