"""From how an LLVM process ended, and what it printed, to an outcome. Pure: nothing here starts a process."""

import re
from collections.abc import Callable
from dataclasses import replace

from triage.running.results import Outcome, Result, Signature, StackFrame
from triage.sandbox.errors import ChildError, ChildTimeout
from triage.sandbox.limits import Limits, ran_out_of_memory
from triage.sandbox.processes import Finished, describe_status

from . import signatures
from .stacks import read_stack, short_name, without_handlers
from .verifier import ASIDE, read_complaints

FATAL_ERROR = re.compile(r"^LLVM ERROR: (.*)", re.MULTILINE)
BROKEN = re.compile(r"Broken (?:module|function)")
NOTHING_TO_SPLIT = (
    "found no coroutine to split under this pipeline. Clang's IR is split already, unless it is printed with "
    "-Xclang -disable-llvm-passes"
)
PARSE_ERROR = re.compile(r"<(?:stdin|string)>:(\d+):(\d+): error: (.*)")
OTHER_ERROR = re.compile(r"^(?:\S+: )*?error: (.*)", re.MULTILINE)
CLANGS_FATAL_ERROR = re.compile(r"^(?:fatal )?error: error in backend: ", re.MULTILINE)
CLANGS_LAST_WORDS = re.compile(r"^\S+: error: clang frontend command failed (?:with exit code (\d+)|due to).*\n?", re.M)
INVALID_INPUT = "the input is not valid IR: "
LONGEST_MESSAGE = 500
LONGEST_STDERR = 256 << 10


def of_failed_process(finished: Finished, limits: Limits) -> Result:
    """Takes the input to have been read: whether it was, the printed text does not always tell."""
    stderr = finished.stderr
    if finished.timed_out:
        return _at_limit(Outcome.TIMEOUT, limits.time_message)
    if finished.flooded:
        return _at_limit(Outcome.OUT_OF_MEMORY, limits.output_message)
    if ran_out_of_memory(stderr):
        return _at_limit(Outcome.OUT_OF_MEMORY, limits.memory_message)
    return of_last_words(stderr, describe_status(finished.status), signalled=finished.status < 0)


def of_failed_program(finished: Finished, limits: Limits, with_symbols: Callable[[], Finished | None]) -> Result:
    """The same with what it printed. Signatures keep to exported names where there are any: every build has those."""
    result = of_failed_process(finished, limits)
    is_nameless = result.outcome is Outcome.CRASH and signatures.of_stack(result.stack) is None
    if is_nameless and (symbolized := if_symbolized(with_symbols())):
        result = of_failed_process(replace(finished, stderr=symbolized), limits)
    return replace(result, stderr=finished.stderr)


def if_symbolized(finished: Finished | None) -> str:
    """What a crash printed, if that names any function."""
    return finished.stderr if finished and any(frame.function for frame in stack_in(finished.stderr)) else ""


def stack_in(stderr: str) -> tuple[StackFrame, ...]:
    return without_handlers(read_stack(shortened(stderr)))


def as_opt_ends(clang: Finished) -> Finished:
    """clang's driver outlives a crash, and has its own words for a fatal error. One fault must have one signature."""
    if clang.succeeded:
        return clang
    last_words = CLANGS_LAST_WORDS.search(clang.stderr)
    code = int(last_words[1] or 0) if last_words else 0
    stderr = CLANGS_FATAL_ERROR.sub("LLVM ERROR: ", CLANGS_LAST_WORDS.sub("", clang.stderr))
    return replace(clang, status=128 - code if code > 128 else clang.status, stderr=stderr)


def of_last_words(stderr: str, ending: str, *, signalled: bool) -> Result:
    """`ending` names the signal or the exit status."""
    stack = stack_in(stderr)
    if fatal := FATAL_ERROR.search(stderr):
        if BROKEN.match(fatal[1]):
            return of_complaints(stderr)
        signature = Signature("fatal-error", signatures.normalised(fatal[1]))
        return Result(Outcome.FATAL_ERROR, one_line(fatal[1]), signatures=(signature,), stack=stack)
    if assertion := signatures.of_assertion(shortened(stderr)):
        return Result(Outcome.CRASH, one_line(assertion[0]), signatures=(assertion[1],), stack=stack)
    if signalled or stack:
        signature = signatures.of_stack(stack) or Signature("stack", ending)
        return Result(Outcome.CRASH, one_line(f"{ending}{_place(stack)}"), signatures=(signature,), stack=stack)
    error = OTHER_ERROR.search(shortened(stderr))
    message = one_line(error[1] if error else ASIDE.sub("", stderr)) or ending
    return Result(Outcome.FATAL_ERROR, message, signatures=(Signature("fatal-error", signatures.normalised(message)),))


def _place(stack: tuple[StackFrame, ...]) -> str:
    """A release has names only for the functions that it exports, so the innermost may have none."""
    for depth, frame in enumerate(stack):
        if frame.function:
            return f" {'below' if depth else 'in'} {short_name(frame.function)}"
    return ""


def of_complaints(stderr: str) -> Result:
    messages = [complaint.message for complaint in read_complaints(stderr)] or ["Broken module found"]
    return Result(Outcome.INVALID_OUTPUT, one_line(messages[0]), signatures=signatures.of_verifier(messages))


def of_child_limit(error: ChildError) -> Result:
    return _at_limit(Outcome.TIMEOUT if isinstance(error, ChildTimeout) else Outcome.OUT_OF_MEMORY, str(error))


def why_unreadable(stderr: str, ending: str) -> str:
    """What LLVM said when it gave up before running any pass."""
    stderr = shortened(stderr)
    if error := PARSE_ERROR.search(stderr):
        return one_line(f"line {error[1]}: {error[3]}")
    if "input module is broken" in stderr or BROKEN.search(stderr):
        return why_invalid(stderr)
    said = ASIDE.sub("", stderr.partition("PLEASE submit")[0])
    return one_line(re.sub(r"^(?:/[^:\n]*|opt): ", "", said)) or f"{ending} while reading the input"


def why_invalid(complaints: str) -> str:
    """The verifier's first complaint about an input, with the value that it is about."""
    words = [word for first in read_complaints(complaints)[:1] for word in (first.message, *first.values[-1:])]
    return one_line(INVALID_INPUT + " ".join(words))


def one_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= LONGEST_MESSAGE else f"{line[:LONGEST_MESSAGE]}…"


def shortened(stderr: str) -> str:
    """The start, which has the first complaints, and the end, which has the stack."""
    if len(stderr) <= LONGEST_STDERR:
        return stderr
    half = LONGEST_STDERR // 2
    return f"{stderr[:half]}\n[{len(stderr) - 2 * half:,} characters left out]\n{stderr[-half:]}"


def _at_limit(outcome: Outcome, message: str) -> Result:
    return Result(outcome, message, signatures=(Signature(outcome.value, "the run hit its limit"),))
