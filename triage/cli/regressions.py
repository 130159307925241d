"""`corotriage regressions`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from triage.cases.history.changes import Change

from ._exits import Unfinished, refusing
from ._store import say_what_is_disputed, working
from ._terminal import print_table, progress_bar

if TYPE_CHECKING:
    from triage.cases.history.regressions import Comparison, Difference


@click.command()
@click.argument("base")
@click.argument("candidate")
@click.option("--junit", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write JUnit XML here.")
def command(base: str, candidate: str, junit: Path | None) -> None:
    """Compare two toolchains over all stored cases, running what has not been run.

    Either may be an earlier build, such as trunk@previous. Exits with 1 if CANDIDATE breaks or rejects a case that
    BASE gets right, or makes its program do something else; and with 3 if it cannot tell.
    """
    with working() as worker, progress_bar() as progress:
        from triage.cases import runs
        from triage.cases.history import regressions, toolchains
        from triage.cases.models import Case, Priority
        from triage.cases.work import foreground

        sides = [toolchains.named(base), toolchains.named(candidate)]
        say_what_is_disputed(worker.capabilities, map(str, sides))
        case_ids = list(Case.objects.order_by("id").values_list("id", flat=True))
        if not case_ids:
            raise click.UsageError("the store has no cases to compare them on: add some with `corotriage run`")
        present = {side for side in sides if side.active}
        runs.schedule(case_ids, present, Priority.BATCH)
        foreground.finish(worker, case_ids, present, rules=False, progress=progress)

    comparison = regressions.compare(*sides, unchanged=junit is not None)
    _print(comparison)
    if junit:
        with refusing(OSError):
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(_as_junit(comparison))
    if comparison.counts[Change.NEWLY_BROKEN] or comparison.counts[Change.BEHAVIOUR_CHANGED]:
        raise SystemExit(1)
    if comparison.counts[Change.PENDING]:
        raise Unfinished("some cases could not be run on both, so a regression cannot be ruled out")
    if comparison.counts[Change.CANNOT_TELL]:
        raise Unfinished("some cases could not be judged, so a regression cannot be ruled out")
    if comparison.counts[Change.NO_EVIDENCE] == len(case_ids):
        raise Unfinished("no case could be judged on both, so a regression cannot be ruled out")


def _print(comparison: "Comparison") -> None:
    listed = [each for each in comparison.differences if each.change not in (Change.UNCHANGED, Change.STILL_BROKEN)]
    if listed:
        heads = ["CHANGE", "ID", "CASE", comparison.base.name, comparison.candidate.name, "DETAIL"]
        rows = [
            [
                each.change.label,
                str(each.case_id),
                each.case_name,
                each.base.outcome,
                each.candidate.outcome,
                _detail(each),
            ]
            for each in listed
        ]
        print_table(heads, rows, {Change.NEWLY_BROKEN.label: "red", Change.FIXED.label: "green"})
        click.echo()
    shown = [kind for kind in Change if comparison.counts[kind] or kind is Change.NEWLY_BROKEN]
    counts = ", ".join(f"{comparison.counts[kind]} {kind.label}" for kind in shown)
    click.echo(f"From {comparison.base} to {comparison.candidate}: {counts}.")
    if comparison.base.revision and comparison.candidate.revision:
        click.echo(f"Revisions: {comparison.base.revision}..{comparison.candidate.revision}")
    for caveat in comparison.caveats():
        click.echo(caveat)


def _detail(difference: "Difference") -> str:
    grown = (f"{name}: {before} to {after} bytes" for name, (before, after) in difference.grown_frames.items())
    return "; ".join(filter(None, [", ".join(grown), difference.message]))


def _as_junit(comparison: "Comparison") -> bytes:
    from triage.report import junit

    statuses = {
        Change.NEWLY_BROKEN: junit.Status.FAILED,
        Change.BEHAVIOUR_CHANGED: junit.Status.FAILED,
        Change.STILL_BROKEN: junit.Status.SKIPPED,
        Change.NO_EVIDENCE: junit.Status.SKIPPED,
        Change.CANNOT_TELL: junit.Status.ERROR,
        Change.PENDING: junit.Status.ERROR,
    }
    entries = (
        junit.Entry(
            f"{each.case_name} (case {each.case_id})",
            statuses.get(each.change, junit.Status.PASSED),
            f"{each.change.label}: {each.base.outcome}, then {each.candidate.outcome}. {_detail(each)}".strip(),
        )
        for each in comparison.differences
    )
    return junit.render(f"{comparison.base} to {comparison.candidate}", entries)
