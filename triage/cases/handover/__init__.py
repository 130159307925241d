"""Gathers what the store knows of a failing case, to hand it to LLVM's maintainers as a test or a report."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from triage.cases.models import Case, Run
from triage.report import lit, markdown
from triage.running import pipelines
from triage.running.results import Outcome, Stage
from triage.sandbox import children
from triage.sandbox.errors import ChildError

from .choosing import NothingToReport, choose, failing_runs, version_of
from .reporting import report_of
from .reproducing import reproducer_of

__all__ = ["Document", "NothingToReport", "can_report", "lit_test", "markdown_report"]


class Document(NamedTuple):
    file_name: str
    text: str
    remarks: tuple[str, ...]  # for whoever hands it over


def can_report(runs: Iterable[Run]) -> bool:
    """Whether any LLVM fails. A fault of our splitter is not for LLVM's tracker."""
    return bool(failing_runs(runs))


def lit_test(case: Case, implementation: str = "") -> Document:
    """For the named failing implementation, or the newest opt that fails. Raises NothingToReport."""
    run, runs, remarks, _ = choose(case, implementation)
    if run.stage == Stage.FRONT_END:
        return Document(_file_name(case, ".cpp"), _test_for_clang(run), remarks)
    reproducer = reproducer_of(run, runs)
    if not pipelines.only_coroutine_passes(reproducer.passes):
        remarks += ("The fault was not shown by splitting alone, so corosplit cannot stand in for opt in this test.",)
    try:
        test = children.call(lit.render, reproducer, native=True)
    except ChildError as error:
        raise NothingToReport(f"No test could be made of this case: {error}. Reduce it first.") from error
    return Document(_file_name(case, ".ll"), test.text, (*remarks, *test.remarks))


def _test_for_clang(run: Run) -> str:
    unit = run.case.unit
    if unit is None or unit.headers or run.outcome == Outcome.MISCOMPILE:
        raise NothingToReport("The fault lies in the front end, and no test could be made of it. Export the report.")
    return lit.render_for_clang(unit.text, unit.flags.words, f"{version_of(run)}: {run.message}")


def markdown_report(case: Case, implementation: str = "") -> Document:
    """For the named failing implementation, or the newest opt that fails. Raises NothingToReport."""
    run, runs, remarks, original = choose(case, implementation)
    report = report_of(run, runs, original)
    text = markdown.render(report)
    if markdown.TOO_LONG in text:
        remarks += ("The input is too long for an issue. Reduce the case, or attach the input of this run.",)
    return Document(_file_name(case, ".md"), text, remarks)


def _file_name(case: Case, suffix: str) -> str:
    return (re.sub(r"[^A-Za-z0-9_]+", "-", PurePosixPath(case.name).stem)[:80].strip("-") or "coroutine") + suffix
