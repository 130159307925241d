"""A report in Markdown, for LLVM's tracker.

Whatever comes from a user's file or a tool's output passes through `words` or `_fenced`, so it cannot become
markup, a link or a mention of someone.
"""

import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from triage.oracle.verdicts import Counterexample
from triage.running import pipelines
from triage.running.results import Outcome, Stage

from . import spans
from .printable import printable

LONGEST_ISSUE = 65_000  # GitHub takes 65,536 characters
LONGEST_MESSAGES = 4_000
LONGEST_GIST = 100

_WHAT_HAPPENS = {
    Outcome.INVALID_OUTPUT: "produces an invalid module",
    Outcome.CRASH: "crashes",
    Outcome.FATAL_ERROR: "stops with a fatal error",
    Outcome.TIMEOUT: "does not finish",
    Outcome.OUT_OF_MEMORY: "runs out of memory",
    Outcome.MISCOMPILE: "produces valid IR that behaves differently from its input",
}
_IN_SHORT = {Outcome.INVALID_OUTPUT: "breaks the module", Outcome.MISCOMPILE: "miscompiles"}
_WHERE = {
    Stage.FRONT_END: "in the front end",
    Stage.BEFORE: "before `coro-split`",
    Stage.IN: "in `coro-split`",
    Stage.AFTER: "after `coro-split`",
    Stage.BACK_END: "in the back end",
}


@dataclass(frozen=True)
class Seen:
    """What some versions make of the reproducer."""

    versions: str
    result: str


@dataclass(frozen=True)
class Passage:
    """A part of the explanation, and the lines of IR that it is about."""

    words: str  # they follow "In"
    code: str


@dataclass(frozen=True)
class ReportedSource:
    """The C++ of a case."""

    files: dict[str, str]  # by path, the source first
    command: str
    version: str  # of the clang that compiled it
    is_reproducer: bool  # the command alone shows the fault, so the IR is left out


@dataclass(frozen=True)
class IssueReport:
    version: str  # of the LLVM that fails, in words
    outcome: Outcome
    message: str
    ir: str  # as that version spells it
    passes: str
    stage: Stage | None = None
    failing_pass: str = ""
    messages: str = ""  # what the verifier printed, or the stack of the crash
    timeline: str = ""
    versions: tuple[Seen, ...] = ()
    counterexample: Counterexample | None = None
    passages: tuple[Passage, ...] = ()
    second_opinion: str = ""
    broken_rules: tuple[str, ...] = ()
    other_faults: tuple[str, ...] = ()  # of the input from which this one was reduced
    source: ReportedSource | None = None

    @property
    def is_of_clang(self) -> bool:
        return self.source is not None and self.source.is_reproducer


class Issue(NamedTuple):
    text: str  # the first line is its title
    is_whole: bool  # or else the input is left out, to be attached


class _Code(NamedTuple):
    blocks: list[str]
    is_whole: bool = True


def render(report: IssueReport) -> Issue:
    before = [*_fault(report), *_versions(report), "## To reproduce"]
    after = list(_explanation(report))
    room = LONGEST_ISSUE - _length([*before, *after])
    module = _Code([]) if report.is_of_clang else _module(report, room)
    source = _source(report.source, room - _length(module.blocks)) if report.source else _Code([])
    text = "\n\n".join([*before, *module.blocks, *source.blocks, *after]) + "\n"
    return Issue(text, module.is_whole and source.is_whole)


def _length(blocks: Iterable[str]) -> int:
    return sum(len(block) + 2 for block in blocks)


def _program(report: IssueReport) -> str:
    return "clang" if report.is_of_clang else "llc" if report.stage is Stage.BACK_END else "opt"


def _fault(report: IssueReport) -> Iterator[str]:
    what = _WHAT_HAPPENS[report.outcome]
    if (report.outcome, report.stage) == (Outcome.MISCOMPILE, Stage.FRONT_END):
        what = "emits IR that does the wrong thing when it is interpreted, before any pass"
    culprit = report.failing_pass or ("coro-split" if report.stage is Stage.IN else _program(report))
    gist = textwrap.shorten(report.message.partition(". ")[0], LONGEST_GIST, placeholder=" …")
    yield "# [Coroutines] " + words(f"{culprit} {_IN_SHORT.get(report.outcome, what)}: {gist}")
    where = f" The fault lies {_WHERE[report.stage]}." if report.stage else ""
    yield f"On the {'source' if report.is_of_clang else 'module'} below, {words(report.version)} {what}.{where}"
    messages = report.messages.strip() or report.message
    if len(messages) > LONGEST_MESSAGES:
        messages = messages[:LONGEST_MESSAGES].rpartition("\n")[0] + "\n…"
    yield _fenced(messages, "text")


def _versions(report: IssueReport) -> Iterator[str]:
    if report.versions:
        yield "## Versions"
        if report.timeline:
            yield f"Among the releases that were tried: {words(report.timeline)}."
        yield _bullets(f"**{words(seen.versions)}**: {words(seen.result)}" for seen in report.versions)
        if report.is_of_clang:
            yield "Unless the list says otherwise, each version compiled the source with its own clang."
        elif report.source is None:
            yield "Each version was given the same module in its own spelling."


def _module(report: IssueReport, room: int) -> _Code:
    command = shlex.join(["opt", "-S", f"-passes={report.passes}", "input.ll"])
    if report.stage is Stage.BACK_END:
        command += f" | llc -O{pipelines.back_end_level(report.passes)}"
    head = [_fenced(command, "sh"), "`input.ll`:"]
    return _within(room, head, [_fenced(report.ir, "llvm")], "The IR", len(report.ir.splitlines()))


def _source(source: ReportedSource, room: int) -> _Code:
    head = (
        [] if source.is_reproducer else [f"The module comes from this C++, compiled by clang {words(source.version)}:"]
    )
    files = [block for path, text in source.files.items() for block in (f"{words(path)}:", _fenced(text, "cpp"))]
    lines = sum(len(text.splitlines()) for text in source.files.values())
    return _within(room, [*head, _fenced(source.command, "sh")], files, "The source", lines)


def _within(room: int, head: list[str], code: list[str], what: str, lines: int) -> _Code:
    if _length([*head, *code]) > room:
        return _Code([*head, f"{what} is too long for an issue ({lines:,} lines), and is to be attached."], False)
    return _Code([*head, *code])


def _explanation(report: IssueReport) -> Iterator[str]:
    if report.passages or report.counterexample or report.second_opinion:
        yield "## Explanation"
    if example := report.counterexample:
        yield "Interpreting the input, with the coroutine intrinsics' own meaning, and the output shows the difference."
        facts = {
            "Call": example.entry,
            "Steps": ", ".join(example.steps),
            "The input": example.expected,
            "The output": example.actual,
            "Cause": example.cause,
        }
        yield _bullets(f"{label}: {words(fact)}" for label, fact in facts.items() if fact)
    for passage in report.passages:
        yield f"In {words(passage.words)}"
        yield _fenced(passage.code, "llvm")
    if report.second_opinion:
        yield words(report.second_opinion)
    if report.other_faults:
        yield "## Other faults"
        yield "The input that this module was reduced from also shows:"
        yield _bullets(map(words, report.other_faults))
    if report.broken_rules:
        yield "## The input may be at fault"
        yield "It breaks these rules for coroutines, which LLVM does not check:"
        yield _bullets(map(words, report.broken_rules))


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def words(text: str) -> str:
    """One line, with every stretch that is not plain words set as code."""
    pieces = []
    for is_code, stretch in spans.stretches(text):
        if not is_code:
            pieces.append(stretch)
        else:
            before, code, after = spans.trimmed(stretch)
            ticks = "`" * (_most_backticks(code) + 1)
            padding = " " if "`" in code else ""
            pieces.append(f"{before}{ticks}{padding}{printable(code)}{padding}{ticks}{after}")
    return " ".join(pieces)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(_most_backticks(text) + 1, 3)
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
