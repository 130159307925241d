"""Runs our splitter in a warm child, and holds its input and output to LLVM's own verifier."""

import shlex
import time
from collections.abc import Callable
from dataclasses import replace

from splitter.explanation import Explanation
from splitter.ir.errors import IRError, UnsupportedError
from splitter.pipeline import coroutine_passes
from triage.running import pipelines
from triage.running.diagnostics import outcomes, signatures
from triage.running.inspection import Digest, digest_of
from triage.running.results import Outcome, Result, StackFrame, VerifierFailure
from triage.sandbox import children, overlap
from triage.sandbox.errors import ChildCrash, ChildError
from triage.toolchains.launching import our_program

from . import llvmlite
from .driver import Driver

LOWERING = ("splitter.lowering.passes",)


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
        except _InvalidInput as reason:
            result = Result(Outcome.UNREADABLE, str(reason))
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
        # Splitting can turn an invalid module into a valid one, so the input is always verified, and has the last word.
        examined_input = overlap.meanwhile(lambda: self._require_valid(text), text)
        try:
            output, explanations, seconds = children.call(_split, text, passes, limits=self.limits, imports=LOWERING)
            digest = overlap.meanwhile(lambda: self._early_digest(output, examined_input), output)
            examined = llvmlite.examine(output, self.limits)
        finally:
            before = examined_input()

        result = verified(output, examined, before)
        if known := digest():
            result = replace(result, output_hash=known.output_hash, frame_sizes=known.frame_sizes)
        if result.outcome is Outcome.OK and not explanations:
            result = replace(result, message=outcomes.NOTHING_TO_SPLIT)
        return replace(result, explanations=tuple(explanations), seconds=seconds)

    def _require_valid(self, text: str) -> llvmlite.Examined:
        examined = llvmlite.examine(text, self.limits)
        if examined.why_unreadable:
            raise _InvalidInput(examined.why_unreadable)
        return examined

    def _early_digest(self, output: str, examined_input: Callable[[], object]) -> Digest | None:
        """By the child that has verified the input, while the output is verified. Else it waits for a diagnosis."""
        if not overlap.pays(output):
            return None
        examined_input()
        return digest_of(output, self.limits)


class _InvalidInput(Exception):
    """LLVM does not take it, whatever the splitter makes of it."""


def verified(output: str, examined: llvmlite.Examined, examined_input: llvmlite.Examined) -> Result:
    """The outcome that an output earns. Debug info that came in broken is not held against it."""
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


def _split(text: str, passes: str) -> tuple[str, list[Explanation], float]:
    import splitter

    started = time.perf_counter()
    output, explanations = splitter.split_and_explain(text, passes)
    return output, explanations, time.perf_counter() - started
