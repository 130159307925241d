"""Gathers what the store knows of a failing case, to hand it to LLVM's maintainers as a test or a report."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.releases import SPLITTER_SPELLING
from triage import intake
from triage.cases.models import Case, Run
from triage.report import lit, markdown
from triage.running import pipelines
from triage.running.results import Outcome, Stage
from triage.sandbox import children
from triage.sandbox.errors import ChildError

from .choosing import Choice, NothingToReport, Wanted, choose, failing_runs, message_of, version_of
from .reporting import report_of
from .reproducing import reproducer_of

__all__ = ["Document", "NothingToReport", "Wanted", "can_report", "lit_test", "markdown_report"]

DEFAULT = Wanted()


class Document(NamedTuple):
    file_name: str
    text: str
    remarks: tuple[str, ...]  # for whoever hands it over
    choice: Choice
    spelling: int = 0  # of a test's IR,
    readers: str = ""  # and the versions that can read it


def can_report(runs: Iterable[Run]) -> bool:
    """Whether any LLVM fails. A fault of our splitter is not for LLVM's tracker."""
    return bool(failing_runs(runs))


def lit_test(case: Case, wanted: Wanted = DEFAULT) -> Document:
    """Raises NothingToReport."""
    choice = choose(case, wanted)
    run, remarks = choice.run, choice.remarks
    if run.stage == Stage.FRONT_END:
        return Document(_file_name(case, ".cpp"), _test_for_clang(run), remarks, choice)
    if run.native == Run.Native.WRONG:
        raise NothingToReport("Only running the program shows this fault, which a lit test cannot. Export the report.")
    reproducer = reproducer_of(run, choice.runs)
    if not pipelines.only_coroutine_passes(reproducer.passes):
        remarks += ("The fault was not shown by splitting alone, so corosplit cannot stand in for opt in this test.",)
    description = f"{version_of(run)}: {message_of(run, choice.signature)}"
    reproducer = replace(reproducer, description=description, spellings=_spellings(choice, wanted))
    try:
        test = children.call(lit.render, reproducer, native=True)
    except IRError as error:
        raise NothingToReport(f"No test could be made for that version: {error}") from error
    except ChildError as error:
        raise NothingToReport(f"No test could be made of this case: {error}. Reduce it first.") from error
    return Document(_file_name(case, ".ll"), test.text, (*remarks, *test.remarks), choice, test.spelling, test.readers)


def _spellings(choice: Choice, wanted: Wanted) -> tuple[int, ...]:
    """A test goes into LLVM's newest branch, even that of a fault which is long fixed."""
    if wanted.llvm is not None:
        return (wanted.llvm,)
    own = choice.run.implementation.major
    if wanted.implementation:
        return (own,)
    releases = [run for run in choice.runs if run.implementation.is_release]
    refusing = {run.implementation.major for run in releases if run.outcome == Outcome.UNREADABLE}
    newest = max([own, SPLITTER_SPELLING, *(run.implementation.major for run in releases)])
    return tuple(version for version in range(newest, own - 1, -1) if version not in refusing or version == own)


def _test_for_clang(run: Run) -> str:
    unit = run.case.unit
    if unit is None or unit.headers or run.outcome == Outcome.MISCOMPILE:
        raise NothingToReport("The fault lies in the front end, and no test could be made of it. Export the report.")
    return lit.render_for_clang(unit.text, unit.flags.words, f"{version_of(run)}: {run.message}")


def markdown_report(case: Case, wanted: Wanted = DEFAULT) -> Document:
    """Raises NothingToReport."""
    choice = choose(case, wanted, prefers_source=True)
    issue, remarks = markdown.render(report_of(choice)), choice.remarks
    if not issue.is_whole:
        remarks += ("The input is too long for an issue. Reduce the case, or attach the input of this run.",)
    return Document(_file_name(case, ".md"), issue.text, remarks, choice)


def _file_name(case: Case, suffix: str) -> str:
    stem = intake.stem_of(PurePosixPath(case.name).name)
    return (re.sub(r"[^A-Za-z0-9_]+", "-", stem)[:80].strip("-") or "coroutine") + suffix
