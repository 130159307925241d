"""Refuses a mistyped pipeline before any case has it."""

import functools

from django.conf import settings

from splitter.ir.errors import IRError
from triage import intake
from triage.running.diagnostics import outcomes
from triage.running.pipelines import STANDARD_PIPELINE
from triage.toolchains import launching
from triage.toolchains.implementations import Implementation

from .history import toolchains


def check(typed: str) -> None:
    """Raises IRError if every toolchain rejects it. One on another machine may know a pass that none here does."""
    passes = intake.checked_pipeline(typed)
    if passes in ("", STANDARD_PIPELINE):
        return
    here = toolchains.registry().toolchains()
    columns = {column.name for column in toolchains.columns() if column.traits.is_toolchain}
    if here and columns <= {each.name for each in here} and all(_complaint(each, passes) for each in reversed(here)):
        raise IRError(f"no LLVM here takes this pipeline: {_complaint(here[-1], passes)}")


@functools.lru_cache(maxsize=256)
def _complaint(toolchain: Implementation, passes: str) -> str:
    finished = launching.invoke(toolchain, b"", ["-S", f"-passes={passes}"], settings.LIMITS)
    if finished.status != 1:  # a crash is a finding, not a slip
        return ""
    return outcomes.one_line(finished.stderr.strip().partition("\n")[0].removeprefix(f"{toolchain.path}: "))
