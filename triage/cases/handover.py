"""Gathers what the store knows of a failing case, to hand it to LLVM's maintainers as a test or a report."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec
from django.conf import settings

from triage.oracle.verdicts import Counterexample, Place, Verdict
from triage.report import lit, markdown
from triage.toolchains import children, pipelines, runner
from triage.toolchains.errors import ChildError, ToolchainError
from triage.toolchains.implementations import Kind
from triage.toolchains.results import Outcome, Stage

from . import overview, toolchains
from .models import Case, Inspection, OracleCheck, Run
from .timeline import ranges

MOST_FRAMES = 15
MOST_ITEMS = 5


class NothingToReport(Exception):
    """The message says why, and what to do instead."""


class Document(NamedTuple):
    file_name: str
    text: str
    remarks: tuple[str, ...]  # for whoever hands it over


class _Subject(NamedTuple):
    """The run to report, among the others of its case."""

    run: Run
    runs: list[Run]
    remarks: tuple[str, ...]


def can_report(runs: Iterable[Run]) -> bool:
    """Whether any LLVM fails. A fault of our splitter is not for LLVM's tracker."""
    return bool(_failing(runs))


def lit_test(case: Case, implementation: str = "") -> Document:
    """For the named failing implementation, or the newest opt that fails. Raises NothingToReport."""
    run, runs, remarks = _subject(case, implementation)
    reproducer = _splitting_alone(run) or _whole_pipeline(run, runs)
    if not pipelines.only_coroutine_passes(reproducer.passes):
        remarks += ("The fault was not shown by splitting alone, so corosplit cannot stand in for opt in this test.",)
    try:
        test = children.call(lit.render, reproducer)
    except ChildError as error:
        raise NothingToReport(f"No test could be made of this case: {error}. Reduce it first.") from error
    return Document(_file_name(case, ".ll"), test.text, (*remarks, *test.remarks))


def markdown_report(case: Case, implementation: str = "") -> Document:
    """For the named failing implementation, or the newest opt that fails. Raises NothingToReport."""
    run, runs, remarks = _subject(case, implementation)
    report = markdown.Report(
        version=_version(run),
        outcome=Outcome(run.outcome),
        message=run.message,
        ir=_tidied(_input(run)),
        passes=_passes(run),
        stage=Stage(run.stage) if run.stage else None,
        failing_pass=run.details.failing_pass,
        messages="\n".join(_messages(run)),
        timeline=run.case.timeline,
        versions=tuple(_versions(runs)),
        explanations=_explanations(run),
        counterexample=_counterexample(run),
        quotations=tuple(markdown.Quotation(_where(run, place), code) for place, code in _places(run)),
        second_opinion=_second_opinion(runs),
        broken_rules=_broken_rules(run.case),
    )
    text = markdown.render(report)
    if report.ir not in text:
        remarks += ("The IR is too long for an issue. Reduce the case, or attach the input of this run.",)
    return Document(_file_name(case, ".md"), text, remarks)


# Which run


def _failing(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if run.is_failure and run.implementation.kind != Kind.SPLITTER]


def _subject(case: Case, implementation: str) -> _Subject:
    (row,) = overview.rows([case])
    failing = [run for run in _failing(row.runs.values()) if implementation in ("", run.implementation.name)]
    if not failing:
        who = f"{implementation} is no LLVM that fails" if implementation else "No LLVM fails"
        raise NothingToReport(f"{who} on case {case.pk}{'' if row.done else ' so far'}, so there is nothing to report.")
    # Anyone can run a release. llvmlite comes last, since it is no opt.
    run = max(reversed(failing), key=lambda run: (run.implementation.is_release, run.implementation.kind == Kind.OPT))

    remarks: tuple[str, ...] = ()
    reduced = overview.rows(case.children.filter(origin=Case.Origin.REDUCED).order_by("input__size", "id")[:MOST_ITEMS])
    for child in reduced:
        same = child.runs.get(run.implementation.name)
        if same and same.outcome == run.outcome:
            run, row, remarks = same, child, (f"Made from case {child.case.pk}, a reduction of case {case.pk}.",)
            break
    if not row.done:
        remarks += ("Some runs of the case have not finished, and are left out.",)
    return _Subject(run, list(row.runs.values()), remarks)


def _version(run: Run) -> str:
    implementation = run.implementation
    if implementation.kind == Kind.LLVMLITE:
        return f"LLVM {implementation.version} with assertions"
    return f"LLVM {implementation.version}" + ("" if implementation.is_release else f" ({implementation.name})")


def _input(run: Run) -> str:
    return (run.input or run.case.input).text


def _passes(run: Run) -> str:
    return "default<O0>" if run.implementation.kind == Kind.LLVMLITE else run.case.passes


def _file_name(case: Case, suffix: str) -> str:
    return (re.sub(r"[^A-Za-z0-9_]+", "-", PurePosixPath(case.name).stem)[:80].strip("-") or "coroutine") + suffix


# The test


def _reproducer(run: Run, ir: str, passes: str) -> lit.Reproducer:
    places = _places(run)
    functions = [failure.function for failure in run.details.failures] + [place.function for place, _ in places]
    return lit.Reproducer(
        ir=ir,
        passes=passes,
        outcome=Outcome(run.outcome),
        description=f"{_version(run)}: {run.message}",
        function=next(iter(functions), "").removeprefix("@").strip('"'),
        suspects=tuple(code for _, code in places),
        needs_assertions=run.implementation.kind == Kind.LLVMLITE,
    )


def _whole_pipeline(run: Run, runs: Sequence[Run]) -> lit.Reproducer:
    """The case as it is. The splitter's output counts only if the pipeline does nothing but split."""
    kinds = (Kind.OPT, Kind.SPLITTER) if pipelines.only_coroutine_passes(_passes(run)) else (Kind.OPT,)
    confirmed = run.outcome == Outcome.MISCOMPILE
    right = [
        other.output.text
        for other in reversed(runs)  # the newest opt first, and the splitter last
        if other.outcome == Outcome.OK and other.output and other.implementation.kind in kinds
        if other.verdict == OracleCheck.Verdict.SAME or not confirmed
    ]
    wrong = run.output.text if run.output else ""
    return replace(_reproducer(run, _input(run), _passes(run)), right=tuple(dict.fromkeys(right)), wrong=wrong)


def _splitting_alone(run: Run) -> lit.Reproducer | None:
    """A test of the coroutine passes alone, on what coro-split got, if those show a longer pipeline's fault."""
    if pipelines.only_coroutine_passes(_passes(run)) or run.stage != Stage.IN:
        return None
    ir = run.captured.text if run.captured else _input(run)
    passes = run.details.captured_passes or pipelines.splitting_only(run.case.passes)
    if run.outcome == Outcome.MISCOMPILE and run.oracle:
        wrong = run.oracle.pair.after.text
    else:
        try:
            toolchain = toolchains.registry().get(run.implementation.name)
        except ToolchainError:
            return None  # only a worker has it
        again = runner.run(ir, passes, toolchain, settings.LIMITS)
        if set(again.signatures).isdisjoint(run.details.signatures):
            return None
        wrong = again.output

    ours = runner.run(ir, passes, toolchains.registry().get("splitter"), settings.LIMITS, brief=True)
    is_right = ours.outcome is Outcome.OK and (run.outcome != Outcome.MISCOMPILE or _is_confirmed(ir, ours.output))
    return replace(_reproducer(run, ir, passes), right=(ours.output,) if is_right else (), wrong=wrong)


def _is_confirmed(before: str, after: str) -> bool:
    from triage.oracle import check

    try:
        return children.call(check, before, after).verdict == OracleCheck.Verdict.SAME
    except ChildError:
        return False


# The report


def _tidied(ir: str) -> str:
    try:
        return children.call(lit.tidied, ir) if len(ir) < 10 * markdown.LONGEST_ISSUE else ir
    except ChildError:
        return ir


def _messages(run: Run) -> Iterator[str]:
    yield from () if run.details.failures else (run.message,)
    distinct = {failure.message: failure for failure in reversed(run.details.failures)}
    for failure in reversed(distinct.values()):
        yield from (failure.message, *failure.values)
    functions = [frame.function for frame in run.details.stack if frame.function]
    yield from (f"#{depth} {function}" for depth, function in enumerate(functions[:MOST_FRAMES]))


def _versions(runs: Sequence[Run]) -> Iterator[markdown.Seen]:
    alike = defaultdict(list)
    for run in runs:
        if run.implementation.kind != Kind.SPLITTER and run.done:
            alike[_result(run)].append(run)
    for result, group in alike.items():
        releases = ranges(run.implementation.major for run in group if run.implementation.is_release)
        others = [_version(run) for run in group if not run.implementation.is_release]
        yield markdown.Seen(", ".join([f"LLVM {releases}", *others] if releases else others), result)


def _result(run: Run) -> str:
    if run.outcome == Outcome.OK:
        return "right" if run.verdict == OracleCheck.Verdict.SAME else "valid output, whose behaviour is unconfirmed"
    if run.outcome == Outcome.UNREADABLE:
        return "cannot read the module, which says nothing about the fault"
    return f"{run.outcome.replace('-', ' ')}: {run.message}"


def _explanations(run: Run) -> tuple[str, ...]:
    return ()


def _counterexample(run: Run) -> Counterexample | None:
    if run.outcome != Outcome.MISCOMPILE or not run.oracle:
        return None
    return msgspec.convert(run.oracle.answer, Verdict).counterexample


def _places(run: Run) -> list[tuple[Place, str]]:
    """Where the oracle points, each with its line of IR."""
    example = _counterexample(run)
    if not example or not run.oracle:
        return []
    pair = run.oracle.pair
    lines = {"before": pair.before.text.split("\n"), "after": pair.after.text.split("\n")}
    return [(place, lines[place.side][place.line - 1].strip()) for place in example.places if place.line]


def _where(run: Run, place: Place) -> str:
    module = "output" if place.side == "after" else "input"
    if not pipelines.only_coroutine_passes(run.case.passes) and run.stage == Stage.IN:
        module = f"{module} of coro-split"
    return f"the {module}, in @{place.function.removeprefix('@')}, {place.note}"


def _second_opinion(runs: Sequence[Run]) -> str:
    ours = next((run for run in runs if run.implementation.kind == Kind.SPLITTER), None)
    if not ours or ours.outcome != Outcome.OK:
        return ""
    confirmed = " that behaves like the input when interpreted" if ours.verdict == OracleCheck.Verdict.SAME else ""
    return f"The module can be split: corotriage's own splitter turns it into valid IR{confirmed}."


def _broken_rules(case: Case) -> tuple[str, ...]:
    findings = Inspection.objects.filter(case=case).values_list("findings", flat=True).first() or []
    return tuple(finding["message"] for finding in findings if finding["severity"] == "error")[:MOST_ITEMS]
