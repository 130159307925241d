"""What a run gives: plain values, which msgspec turns into JSON and back."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import msgspec

from splitter.explanation import Explanation


class Outcome(StrEnum):
    """A run never returns `PENDING` or `MISCOMPILE`: those are the store's and the oracle's to say."""

    PENDING = "pending"
    OK = "ok"
    INVALID_OUTPUT = "invalid-output"
    CRASH = "crash"
    FATAL_ERROR = "fatal-error"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"
    MISCOMPILE = "miscompile"
    UNREADABLE = "unreadable"
    UNSUPPORTED = "unsupported"

    @property
    def is_failure(self) -> bool:
        """Whether this is evidence of a fault in the implementation."""
        return self not in (Outcome.PENDING, Outcome.OK, Outcome.UNREADABLE, Outcome.UNSUPPORTED)

    @property
    def is_limit(self) -> bool:
        return self in (Outcome.TIMEOUT, Outcome.OUT_OF_MEMORY)


class Stage(StrEnum):
    """Where in the compiler a fault lies. Among the passes, that is seen from coro-split."""

    FRONT_END = "front-end"
    BEFORE = "before"
    IN = "in"
    AFTER = "after"
    BACK_END = "back-end"


@dataclass(frozen=True)
class Signature:
    """What stays the same when one fault shows up in another case or version."""

    kind: str  # such as verifier, fatal-error, assertion, stack, exception, miscompile or unsplit
    text: str

    @property
    def key(self) -> str:
        return f"{self.kind}: {self.text}"


LEFT_UNSPLIT = Signature("unsplit", "a coroutine is left unsplit")


@dataclass(frozen=True)
class VerifierFailure:
    """One complaint of the verifier. Lines are those of the broken output; 0 means not found."""

    message: str
    function: str = ""  # without the @ and quotes
    line: int = 0  # of the instruction at fault: for dominance, the use
    values: tuple[str, ...] = ()  # what the verifier printed below the message
    lines: tuple[int, ...] = ()  # one for each of `values`
    count: int = 1  # how often the verifier made this complaint in this function


def first_of_each_message(failures: Iterable[VerifierFailure]) -> list[VerifierFailure]:
    first: dict[str, VerifierFailure] = {}
    for failure in failures:
        first.setdefault(failure.message, failure)
    return list(first.values())


@dataclass(frozen=True)
class StackFrame:
    """One frame of a crash, innermost first. `function` is empty where the binary has no symbol for it."""

    function: str
    location: str


@dataclass(frozen=True)
class SourceRemark:
    """A line of the C++ that has a part in a miscompile, and what happens there."""

    file: str
    line: int
    note: str


@dataclass(frozen=True)
class Pair:
    """Two modules that must behave alike. If the oracle finds that they do not, the fault lies at `stage`."""

    before: str
    after: str
    stage: Stage | None = None


@dataclass(frozen=True)
class Result:
    """One case on one implementation."""

    outcome: Outcome
    message: str = ""  # one line; empty when the outcome is ok
    seconds: float = 0.0
    command: str = ""  # quoted for a shell; it reads the case's source, or `input` from input.ll
    input: str = ""  # what the implementation was given: values named, in its own spelling; empty if we refused
    passes: str = ""  # the pipeline that it was given
    rewrites: tuple[str, ...] = ()  # how `input` differs from the case, in words
    output: str = ""  # the broken module too; empty if there is none
    output_hash: str = ""  # equal for outputs that differ only in a version's spelling
    stderr: str = ""
    signatures: tuple[Signature, ...] = ()  # one for each fault, in the order reported
    failures: tuple[VerifierFailure, ...] = ()
    stack: tuple[StackFrame, ...] = ()
    failing_pass: str = ""  # the pass that crashed or broke the module, as a pipeline spells it
    stage: Stage | None = None  # of a failure, where it can be told
    captured: str = ""  # the module just before coro-split, if other than coroutine passes run before it
    captured_passes: str = ""  # the pipeline that makes `captured` a case of its own
    pairs: tuple[Pair, ...] = ()  # for the oracle: the whole first, then the steps that place a difference
    in_source: tuple[SourceRemark, ...] = ()  # of the oracle's counterexample for the whole
    frame_sizes: dict[str, int] = field(default_factory=dict)  # bytes, by coroutine
    explanations: tuple[Explanation, ...] = ()  # the splitter's
    ended_by: str = ""  # the stage of the run that gave an outcome other than ok
    original: str = ""  # the IR that the oracle starts from: the case's, or that of this version's own clang
    emitted: str = ""  # for C++, `original` with line tables, on the same lines: see triage.clang.emitted
    compiled_by: str = ""  # the version of the clang that was given the C++
    is_borrowed: bool = False  # whether that clang is another's
    back_end: str = ""  # what became of a valid output there, in words
    generated_code: bool = False  # whether the back end took it
    log: str = ""  # what the compiler printed for `costs`; it is not stored
    costs: str = ""  # for C++ on a toolchain: see triage.costs.records

    def followed_by(self, later: "Result") -> "Result":
        """What a later stage found, with how the run got there."""
        return replace(
            later,
            seconds=self.seconds + later.seconds,
            command=later.command or self.command,
            input=later.input or self.input,
            passes=later.passes or self.passes,
            rewrites=(*self.rewrites, *later.rewrites),
            captured=self.captured,
            captured_passes=self.captured_passes,
            original=self.original,
            emitted=self.emitted,
            compiled_by=self.compiled_by,
            is_borrowed=self.is_borrowed,
        )


def decode(stored: str) -> Result:
    """A result from its JSON, also as the first release stored it."""
    fields = msgspec.json.decode(stored)
    fields["command"] = fields.get("command", "").replace(" triage.toolchains.embedded ", " triage.repeat llvmlite ")
    fields["explanations"] = _without_names(fields.get("explanations", ()))
    return msgspec.convert(fields, Result)


def _without_names(value: Any) -> Any:
    """A NamedTuple is stored as a list. It once was an object, with its fields in the same order."""
    if isinstance(value, dict):
        value = list(value.values())
    return [_without_names(item) for item in value] if isinstance(value, list) else value
