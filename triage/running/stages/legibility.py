"""An LLVM that is newer than our rules may print what we cannot read. Its run then neither passes nor fails."""

import re
from dataclasses import replace

from splitter.ir.errors import IRError
from splitter.releases import LLVMLITE_SPELLING, NEWEST_SPELLING
from triage.running.diagnostics import outcomes
from triage.running.implementations import llvmlite
from triage.running.job import Job
from triage.running.results import Outcome, Result
from triage.sandbox import children
from triage.sandbox.errors import ChildError
from triage.sandbox.limits import Limits

MOST_QUOTED = 80


def run(job: Job, so_far: Result) -> Result:
    if job.implementation.major <= NEWEST_SPELLING:
        return so_far
    try:
        novelty = _novelty(so_far.output, job.limits)
    except ChildError as error:
        novelty = str(error)
    if not novelty:
        return so_far
    message = f"corotriage knows LLVM up to {NEWEST_SPELLING}, and cannot read what {job.implementation.major} printed"
    return replace(so_far, outcome=Outcome.UNSUPPORTED, message=outcomes.one_line(f"{message}: {novelty}"))


def _novelty(output: str, limits: Limits) -> str:
    """The first thing in the output that is new to us, by name."""
    try:
        text, unknown = children.call(_respelt, output, limits=limits)
    except IRError as error:
        return str(error)
    if unknown:
        return f"the intrinsic {unknown[0]}"
    examined = llvmlite.examine(text, limits)
    if error_at := outcomes.PARSE_ERROR.search(examined.syntax_error):
        line, column = int(error_at[1]), int(error_at[2])
        rest = "".join(text.split("\n", line)[line - 1 : line])[column - 1 :]
        return f"`{rest[:MOST_QUOTED]}` on line {line} ({error_at[3]})"
    return examined.why_unreadable.removeprefix(outcomes.INVALID_INPUT)


def _respelt(output: str) -> tuple[str, list[str]]:
    """The output as llvmlite reads it, and the coroutine intrinsics that it calls and we do not know."""
    from splitter.ir.intrinsics import INTRINSICS
    from splitter.ir.values import Global
    from splitter.versions import translate

    called = dict.fromkeys(re.findall(r"^  .*?(@llvm\.coro\.[\w.]+)\(", output, re.MULTILINE))
    unknown = [ref for ref in called if Global(ref).intrinsic not in INTRINSICS]
    return translate(output, LLVMLITE_SPELLING, exact=False).text, unknown
