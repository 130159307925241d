"""Whether a comparison lets the candidate through: the one answer of the command and the API."""

from dataclasses import dataclass
from enum import StrEnum

from triage.costs.budgets import Budgets
from triage.costs.changes import ChangeKind, CostChange
from triage.report import summary
from triage.sentences import counted

from .changes import Change
from .regressions import ToolchainComparison

FAULTS = (Change.NEWLY_BROKEN, Change.BEHAVIOUR_CHANGED)


class Status(StrEnum):
    PASSES = "passes"
    FAILS = "fails"
    CANNOT_TELL = "cannot-tell"


@dataclass(frozen=True)
class Gate:
    status: Status
    objections: list[str]  # to its costs, in sentences
    offending: set[CostChange]
    doubt: str  # why a regression cannot be ruled out


def gate(comparison: ToolchainComparison, budgets: Budgets) -> Gate:
    exceeded = budgets.exceeded_by(comparison.costs.changes)
    doubt = _doubt(comparison, budgets)
    fails = exceeded or any(comparison.counts[kind] for kind in FAULTS)
    status = Status.FAILS if fails else Status.CANNOT_TELL if doubt else Status.PASSES
    return Gate(status, list(exceeded), {change for changes in exceeded.values() for change in changes}, doubt)


def _doubt(comparison: ToolchainComparison, budgets: Budgets) -> str:
    counts = comparison.counts
    if counts[Change.PENDING]:
        cause = "some cases could not be run on both"
    elif counts[Change.CANNOT_TELL]:
        cause = "some cases could not be judged"
    elif counts[Change.NO_EVIDENCE] == counts.total():
        cause = "no case could be judged on both"
    elif budgets and (comparison.costs.unmeasured or not comparison.costs.measured):
        cause = "there is a budget, and not all costs could be measured on both"
    else:
        return ""
    return f"{cause}, so a regression cannot be ruled out"


def totals(comparison: ToolchainComparison) -> list[str]:
    """In sentences: how many cases, and how many costs, have changed in each way."""
    shown = [kind for kind in Change if comparison.counts[kind] or kind is Change.NEWLY_BROKEN]
    cases = ", ".join(f"{comparison.counts[kind]} {kind.label}" for kind in shown)
    lines = [f"From {comparison.base} to {comparison.candidate}: {cases}."]
    if comparison.costs.measured:
        kinds = [change.kind for change in comparison.costs.changes]
        changed = ", ".join(f"{kinds.count(kind)} {kind.label}" for kind in ChangeKind if kind in kinds)
        lines.append(f"Costs of {counted(comparison.costs.coroutines, 'coroutine')}: {changed or 'no change'}.")
    if comparison.base.revision and comparison.candidate.revision:
        lines.append(f"Revisions: {comparison.base.revision}..{comparison.candidate.revision}")
    return [*lines, *comparison.caveats()]


def as_markdown(comparison: ToolchainComparison, verdict: Gate) -> str:
    headline = {
        Status.FAILS: "There are regressions.",
        Status.CANNOT_TELL: f"{verdict.doubt.capitalize()}.",
        Status.PASSES: "No regression fails the gate.",
    }[verdict.status]
    faults = [
        summary.FaultRow(each.change.label, each.case_name, each.base.outcome, each.candidate.outcome, each.message)
        for each in comparison.differences
        if each.change in (*FAULTS, Change.CANNOT_TELL, Change.FIXED)
    ]
    ordered = sorted(comparison.costs.found, key=lambda each: each.change not in verdict.offending)
    costs = [summary.CostRow(each.change, each.files, each.change in verdict.offending) for each in ordered]
    sides = comparison.base.name, comparison.candidate.name
    return summary.render(sides, " ".join([headline, *verdict.objections]), totals(comparison), faults, costs)
