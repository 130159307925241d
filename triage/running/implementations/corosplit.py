"""Runs our splitter in a warm child, and holds its input and output to LLVM's own verifier."""

import shlex
import time
from dataclasses import dataclass, replace
from typing import Any

from splitter.ir.errors import IRError, UnsupportedError
from triage.running import preparation
from triage.running.diagnostics import outcomes, signatures
from triage.running.results import Outcome, Result, StackFrame, VerifierFailure
from triage.sandbox import children
from triage.sandbox.errors import ChildCrash, ChildError
from triage.sandbox.limits import Limits
from triage.toolchains.implementations import NEWEST

from . import llvmlite


@dataclass(frozen=True)
class Split:
    output: str
    explanations: list[dict[str, Any]]
    seconds: float


def run(text: str, passes: str, limits: Limits, *, brief: bool) -> Result:
    """`passes` holds only coroutine passes. Raises IRError if the text cannot be put into 22's spelling."""
    spelt = preparation.prepared(text, NEWEST, limits, exact=False)
    started = time.perf_counter()
    try:
        result = _judged(text, spelt.text, passes, limits, brief)
    except UnsupportedError as refusal:
        result = Result(Outcome.UNSUPPORTED, outcomes.one_line(str(refusal)))
    except IRError as error:
        result = Result(Outcome.UNREADABLE, outcomes.one_line(str(error)))
    except ChildCrash as crash:
        result = _of_crash(crash)
    except ChildError as limit:
        result = outcomes.of_child_limit(limit)
    return replace(
        result,
        input=text,
        rewrites=spelt.rewrites,  # the splitter makes the same ones for itself
        command=shlex.join(["corosplit", "-S", f"-passes={passes}", "input.ll"]),
        seconds=result.seconds or time.perf_counter() - started,
    )


def _judged(text: str, spelt: str, passes: str, limits: Limits, brief: bool) -> Result:
    before = llvmlite.examine(spelt, limits)
    if before.why_unreadable:
        return Result(Outcome.UNREADABLE, before.why_unreadable)

    split = children.call(_split, text, passes, not brief, limits=limits)
    result = verified(split.output, before, limits, brief=brief)
    if result.outcome is Outcome.OK and not brief and not split.explanations:
        result = replace(result, message=outcomes.NOTHING_TO_SPLIT)
    return replace(result, explanations=split.explanations, seconds=split.seconds)


def verified(output: str, examined_input: llvmlite.Examined, limits: Limits, *, brief: bool) -> Result:
    """The outcome that an output earns. Debug info that came in broken is not held against it."""
    examined = llvmlite.examine(output, limits)
    if examined.syntax_error:
        return _unparsable(examined.why_unreadable, examined.syntax_error, output)
    if examined.complaints:
        return llvmlite.invalid_output(examined.complaints, output, limits, brief=brief)
    if examined.debug_info_complaints and not examined_input.debug_info_complaints:
        return llvmlite.invalid_output(examined.debug_info_complaints, output, limits, brief=brief)
    return Result(Outcome.OK, output=output)


def _unparsable(reason: str, stderr: str, output: str) -> Result:
    error = outcomes.PARSE_ERROR.search(stderr)
    failure = VerifierFailure(error[3], line=int(error[1])) if error else VerifierFailure(reason)
    return Result(
        Outcome.INVALID_OUTPUT,
        f"the output does not parse: {reason}",
        output=output,
        stderr=outcomes.shortened(stderr),
        signatures=signatures.of_verifier([failure.message]),
        failures=(failure,),
    )


def _of_crash(crash: ChildCrash) -> Result:
    return Result(
        Outcome.CRASH,
        outcomes.one_line(crash.message),
        stderr=outcomes.shortened(crash.stderr),
        signatures=(signatures.of_exception(crash.message, crash.frames),),
        stack=tuple(StackFrame(function, "") for function in crash.frames),
    )


def _split(text: str, passes: str, explain: bool) -> Split:
    import splitter

    started = time.perf_counter()
    output, explanations = splitter.split_and_explain(text, passes) if explain else (splitter.split(text, passes), [])
    return Split(output, _plain(explanations), time.perf_counter() - started)


def _plain(value: Any) -> Any:
    """JSON would turn a NamedTuple into a list, and lose the names of its fields."""
    if hasattr(value, "_asdict"):
        return {name: _plain(field) for name, field in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
