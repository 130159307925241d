"""An output that still holds a coroutine which the pipeline should have split is invalid: no back end takes it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from splitter.ir.errors import IRError
from triage.running import pipelines
from triage.running.diagnostics import outcomes
from triage.running.job import Job
from triage.running.results import LEFT_UNSPLIT, Outcome, Result
from triage.sandbox import children

SUSPEND = re.compile(r"@llvm\.coro\.suspend\b")
MARK = re.compile("presplitcoroutine")
COMMENT_LINE = re.compile(r';[^"\r]*+')
GROUP_LINE = re.compile(r'attributes (#\d++) = \{(?>(?:[^"}]++|"[^"]*+")*)\}')
GROUP = re.compile(r"#\d++")


def run(job: Job, so_far: Result) -> Result:
    if not (pipelines.must_split(so_far.passes) and _may_hold_one(so_far.output)):
        return so_far
    marks = pipelines.runs_coro_early_first(so_far.passes)
    left = children.call(_left_unsplit, so_far.input, so_far.output, marks, limits=job.limits)
    if not left:
        return so_far
    others = f" and {len(left) - 1} more" if len(left) > 1 else ""
    message = outcomes.one_line(f"{LEFT_UNSPLIT.text}: {left[0]}{others}")
    return replace(so_far, outcome=Outcome.INVALID_OUTPUT, message=message, signatures=(LEFT_UNSPLIT,))


def _may_hold_one(output: str) -> bool:
    """A quick look, which clears nearly every output: splitting removes the attribute and the suspends.

    Our splitter leaves the attribute in comments, and in groups that nothing uses any more.
    """
    if any(not line.startswith("declare") for line in _lines_with(SUSPEND, output)):
        return True
    groups = set()
    for line in _lines_with(MARK, output):
        if group := GROUP_LINE.fullmatch(line):
            groups.add(group[1])
        elif not COMMENT_LINE.fullmatch(line):
            return True
    return bool(groups) and sum(ref in groups for ref in GROUP.findall(output)) > len(groups)


def _lines_with(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    end = 0
    while mention := pattern.search(text, end):
        start = text.rfind("\n", 0, mention.start()) + 1
        end = text.find("\n", mention.end()) + 1 or len(text)
        yield text[start:end].rstrip()


def _left_unsplit(before: str, after: str, runs_coro_early: bool) -> list[str]:
    """coro-split takes the functions that have the attribute, and never visits one that nothing can call."""
    from splitter.analysis.references import unreferenced
    from splitter.ir.function import Function
    from splitter.ir.intrinsics import PRESPLIT, SUSPENDS
    from splitter.ir.module import Module
    from splitter.ir.symbols import globals_in
    from splitter.ir.values import Global
    from splitter.releases import SPLITTER_SPELLING
    from splitter.versions import translate

    def read(text: str) -> Module:
        return Module(translate(text, SPLITTER_SPELLING, exact=False).text)

    def suspends_in(function: Function) -> frozenset[str]:
        return SUSPENDS & {Global(ref).intrinsic for ref in globals_in(function.source)}

    def was_due(function: Function, given: Module) -> bool:
        """The front end marks a switch-resumed coroutine, and coro-early the others."""
        original = given.function(function.ref)
        if not (original and original.is_coroutine):
            return False
        return PRESPLIT in original.attributes or (runs_coro_early and bool(suspends_in(function) - {"coro.suspend"}))

    try:
        output = read(after)
        # Most functions are cleared by a search of their text.
        signs = ["llvm.coro.suspend", PRESPLIT, *(ref for ref in output.names("#") if PRESPLIT in output.piece(ref))]
        suspects = [function for function in output.definitions if any(sign in function.source for sign in signs)]
        left = [function for function in suspects if PRESPLIT in function.attributes or suspends_in(function)]
        dead = unreferenced(output, left)
        if not (left := [function for function in left if function not in dead]):
            return []
        given = read(before)
        return [function.ref for function in left if was_due(function, given)]
    except IRError:
        return []  # the oracle will say that it cannot read them
