"""Which run of which case is handed over, and the facts about it that both the test and the report need."""

from collections.abc import Iterable
from typing import NamedTuple

from triage.cases import overview
from triage.cases.models import Case, Run
from triage.clang import emitted
from triage.oracle.verdicts import Place

MOST_REDUCTIONS = 5


class NothingToReport(Exception):
    """The message says why, and what to do instead."""


class Choice(NamedTuple):
    """The run to report, among the others of its case."""

    run: Run
    runs: list[Run]
    remarks: tuple[str, ...]
    original: Run  # of the case that was asked about, if a reduction stands in for it


def failing_runs(runs: Iterable[Run]) -> list[Run]:
    of_today = (run for run in runs if run.implementation.is_newest)
    return [run for run in of_today if run.is_explained_failure and not run.implementation.traits.is_ours]


def choose(case: Case, implementation: str) -> Choice:
    (row,) = overview.rows([case])
    failing = [run for run in failing_runs(row.runs.values()) if implementation in ("", run.implementation.name)]
    if not failing:
        who = f"{implementation} is no LLVM that fails" if implementation else "No LLVM fails"
        raise NothingToReport(f"{who} on case {case.pk}{'' if row.done else ' so far'}, so there is nothing to report.")
    # Anyone can run a release. llvmlite comes last, since it is no opt.
    run = original = max(reversed(failing), key=_weight)

    remarks: tuple[str, ...] = ()
    reductions = case.children.filter(origin=Case.Origin.REDUCED).order_by("input__size", "id")
    for child in overview.rows(list(reductions[:MOST_REDUCTIONS])):
        same = child.runs.get(run.implementation.name)
        # One that was reduced for another version may fail on this one for another reason.
        if same and set(same.signature_keys()) & set(run.signature_keys()):
            run, row, remarks = same, child, (f"Made from case {child.case.pk}, a reduction of case {case.pk}.",)
            break
    if any(other.awaits_news and not other.is_outdated for other in row.runs.values()):
        remarks += ("Some runs of the case have not finished, and are left out.",)
    if run.is_outdated:
        remarks += (f"The result on {run.implementation.name} was judged by an older corotriage.",)
    return Choice(run, list(row.runs.values()), remarks, original)


def _weight(run: Run) -> tuple[bool, bool, bool]:
    return run.implementation.is_release, run.implementation.traits.is_toolchain, not run.is_borrowed


def is_of_clang_alone(run: Run) -> bool:
    """Whether the run is all that the user's own clang command does."""
    has_own_clang = run.compiled_by != "" and run.implementation.traits.is_toolchain and not run.is_borrowed
    return has_own_clang and run.case.passes == run.case.clang_flags.pipeline


def version_of(run: Run) -> str:
    implementation = run.implementation
    if implementation.traits.has_assertions:
        return f"LLVM {implementation.version} with assertions"
    return f"LLVM {implementation.version}" + ("" if implementation.is_release else f" ({implementation.name})")


def input_of(run: Run) -> str:
    text = (run.input or run.case.input).text
    return emitted.without_use_lists(text) if run.compiled_by else text


def passes_of(run: Run) -> str:
    return run.implementation.traits.fixed_passes or run.details.passes or run.case.passes


def places_of(run: Run) -> list[tuple[Place, str]]:
    """Where the oracle points, each with its line of IR."""
    example = run.oracle.counterexample if run.oracle else None
    if not example or not run.oracle:
        return []
    pair = run.oracle.pair
    lines = {"before": pair.before.text.split("\n"), "after": pair.after.text.split("\n")}
    return [(place, lines[place.side][place.line - 1].strip()) for place in example.places if place.line]
