"""Which run of which case is handed over, and the facts about it that both the test and the report need."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import F

from triage.cases import overview
from triage.cases.models import Case, Run
from triage.cases.reductions import descendants, is_half_way
from triage.clang import emitted
from triage.judging import wording
from triage.oracle.verdicts import Place
from triage.running.diagnostics.signatures import of_verifier
from triage.running.results import VerifierFailure


class NothingToReport(Exception):
    """The message says why, and what to do instead."""


class Wanted(NamedTuple):
    """What someone asks to be handed over. Each has a default."""

    implementation: str = ""  # the newest opt that fails
    signature: str = ""  # text that picks a fault: the first that has been reduced, or else the first
    llvm: int | None = None  # whose spelling a test has: the named implementation's, or else the newest
    unreduced: bool = False


class Choice(NamedTuple):
    """The run to report, among the others of its case."""

    run: Run
    runs: list[Run]
    remarks: tuple[str, ...]
    original: Run  # of the case that was asked about, if a reduction stands in for it
    signature: str  # the key of the fault
    signatures: list[str]  # of all that could have been chosen


def failing_runs(runs: Iterable[Run]) -> list[Run]:
    of_today = (run for run in runs if run.implementation.is_newest)
    return [run for run in of_today if run.is_explained_failure and not run.implementation.traits.is_ours]


def choose(case: Case, wanted: Wanted, *, prefers_source: bool = False) -> Choice:
    row = overview.row_of(case)
    name = wanted.implementation
    failing = [run for run in failing_runs(row.runs.values()) if name in ("", run.implementation.name)]
    if not failing:
        who = f"{name} is no LLVM that fails" if name else "No LLVM fails"
        raise NothingToReport(f"{who} on case {case.pk}{'' if row.done else ' so far'}, so there is nothing to report.")

    # Anyone can run a release. llvmlite comes last, since it is no opt.
    failing = sorted(failing, key=_weight)[::-1]
    shown_by: dict[str, Run] = {}
    for run in failing:
        for key in run.signature_keys():
            shown_by.setdefault(key, run)
    keys = wording.matching(list(shown_by), wanted.signature) if wanted.signature else failing[0].signature_keys()
    if wanted.signature and not keys:
        known = "; ".join(map(wording.in_words, shown_by))
        raise NothingToReport(f"No fault of case {case.pk} has that text. There are: {known}")

    reductions = [] if wanted.unreduced else descendants(case, [Case.Origin.REDUCED])
    reduced = ((key, small) for key in keys if (small := _smallest(reductions, shown_by[key], key, prefers_source)))
    key, stand_in = next(reduced, (keys[0] if keys else "", None))
    run = original = shown_by.get(key, failing[0])

    remarks: tuple[str, ...] = ()
    if stand_in:
        run, row = stand_in, overview.row_of(stand_in.case)
        remarks += (f"Made from case {run.case_id}, a reduction of case {case.pk}.",)
        if is_half_way(run.case):
            remarks += ("That reduction was cancelled half-way. Continue it to get a smaller case.",)
    if others := [wording.title(other) for other in original.signature_keys() if other != key]:
        remarks += (f"This is about one fault. Case {case.pk} also shows: {'; '.join(others)}",)
    if any(other.awaits_news and not other.is_outdated for other in row.runs.values()):
        remarks += ("Some runs of the case have not finished, and are left out.",)
    if run.is_outdated:
        remarks += (f"The result on {run.implementation.name} was judged by an older corotriage.",)
    return Choice(run, list(row.runs.values()), remarks, original, key, list(shown_by))


def _smallest(cases: list[Case], like: Run, key: str, prefers_source: bool) -> Run | None:
    """One that was reduced for another fault or version may fail on this one for another reason."""
    runs = Run.objects.filter(case__in=cases, implementation=like.implementation)
    by_source = [F("case__source__size").asc(nulls_last=True)] * prefers_source
    runs = runs.order_by(*by_source, "case__input__size", "id")
    return next((run for run in runs.select_related("case", "implementation") if key in run.signature_keys()), None)


def _weight(run: Run) -> tuple[bool, bool, bool]:
    return run.implementation.is_release, run.implementation.traits.is_toolchain, not run.is_borrowed


def is_of_clang_alone(run: Run) -> bool:
    """Whether the run is all that the user's own clang command does."""
    return run.has_own_front_end and run.case.passes == run.case.clang_flags.pipeline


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


def complaints_of(run: Run, signature: str) -> list[VerifierFailure]:
    """The verifier's, those of this fault first."""
    return sorted(run.details.failures, key=lambda failure: of_verifier([failure.message])[0].key != signature)


def message_of(run: Run, signature: str) -> str:
    """A run's own message is that of its first fault."""
    complaints = complaints_of(run, signature)
    return complaints[0].message if complaints and signature in run.signature_keys()[1:] else run.message


def places_of(run: Run) -> list[tuple[Place, str]]:
    """Where the oracle points, each with its line of IR."""
    example = run.oracle.counterexample if run.oracle else None
    if not example or not run.oracle:
        return []
    pair = run.oracle.pair
    lines = {"before": pair.before.text.split("\n"), "after": pair.after.text.split("\n")}
    return [(place, lines[place.side][place.line - 1].strip()) for place in example.places if place.line]
