"""`corotriage regressions`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from triage.cases.history.changes import Change
from triage.costs.budgets import GROWTH, Budgets
from triage.costs.changes import ChangeKind
from triage.report.printable import printable

from ._exits import Unfinished, refusing
from ._store import say_what_is_disputed, working
from ._terminal import print_table, progress_bar

if TYPE_CHECKING:
    from triage.cases.history.gate import Gate
    from triage.cases.history.regressions import Difference, ToolchainComparison


MOST_COSTS = 200  # rows; the page and the API have all


def _growth(_context: click.Context, _option: click.Parameter, typed: str) -> str:
    if typed and not GROWTH.fullmatch(typed):
        raise click.BadParameter("give a number of bytes, such as 16, or a share, such as 10%")
    return typed


@click.command()
@click.argument("base")
@click.argument("candidate")
@click.option("--project", "project_name", default="", metavar="NAME", help="Only the cases of this project.")
@click.option(
    "--max-frame-growth", default="", metavar="BYTES|N%", callback=_growth, help="Fail if any frame grows by more."
)
@click.option("--max-lost-elisions", type=click.IntRange(min=0), metavar="N", help="Fail if more calls lose theirs.")
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request's comment instead.")
@click.option("--junit", type=click.Path(dir_okay=False, writable=True, path_type=Path), help="Write JUnit XML here.")
@click.option("--server", metavar="URL", help="Ask a shared instance, and print its summary in Markdown.")
def command(
    base: str,
    candidate: str,
    project_name: str,
    max_frame_growth: str,
    max_lost_elisions: int | None,
    markdown: bool,
    junit: Path | None,
    server: str | None,
) -> None:
    """Compare two toolchains over all stored cases, running what has not been run: faults first, then costs.

    Either may be an earlier build, such as trunk@previous. Exits with 1 if CANDIDATE breaks or rejects a case that
    BASE gets right, makes its program do something else, loses a tail call or exceeds a budget; and with 3 if it cannot
    tell.
    """
    budgets = Budgets(max_frame_growth, max_lost_elisions)
    if server is None:
        status, doubt = _here(base, candidate, project_name, budgets, markdown, junit)
    elif junit:
        raise click.UsageError("--junit needs the store: leave out --server")
    else:
        status, doubt = _there(server, base, candidate, project_name, budgets)
    if status == "fails":
        raise SystemExit(1)
    if status != "passes":
        raise Unfinished(printable(doubt))


def _here(
    base: str, candidate: str, project_name: str, budgets: Budgets, markdown: bool, junit: Path | None
) -> tuple[str, str]:
    with working() as worker, progress_bar() as progress:
        from triage.cases import projects, runs
        from triage.cases.history import gate, regressions, toolchains
        from triage.cases.models import Priority
        from triage.cases.work import foreground

        sides = toolchains.named(base), toolchains.named(candidate)
        with refusing(projects.ProjectError):
            project = projects.named(project_name) if project_name else None
        say_what_is_disputed(worker.capabilities, map(str, sides))
        case_ids = list(regressions.cases_of(project).order_by("id").values_list("id", flat=True))
        if not case_ids:
            holder = "the project" if project else "the store"
            raise click.UsageError(f"{holder} has no cases to compare them on: add some with `corotriage run`")
        present = {side for side in sides if side.active}
        runs.schedule(case_ids, present, Priority.BATCH)
        foreground.finish(worker, case_ids, present, rules=False, progress=progress)

    comparison = regressions.compare(*sides, project, unchanged=junit is not None)
    verdict = gate.gate(comparison, budgets)
    if markdown:
        click.echo(gate.as_markdown(comparison, verdict), nl=False)
    else:
        _print_faults(comparison)
        _print_costs(comparison, verdict)
        click.echo("\n".join(map(printable, [*gate.totals(comparison), *verdict.objections])))
    if junit:
        with refusing(OSError):
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(_as_junit(comparison, verdict))
    return verdict.status, verdict.doubt


def _there(url: str, base: str, candidate: str, project: str, budgets: Budgets) -> tuple[str, str]:
    """It waits for nothing: `run --server` has done that."""
    from ._remote import connected

    asked = {"base": base, "candidate": candidate, "project": project, "max_frame_growth": budgets.frame_growth}
    if budgets.lost_elisions is not None:
        asked["max_lost_elisions"] = str(budgets.lost_elisions)
    with connected(url, wait=0) as server:
        left = math.inf
        while True:  # the server compares outputs for some seconds at a time
            answer = server.call("GET", "regressions", params={**asked, "page_size": 1})
            if not 0 < answer.get("uncompared", 0) < left:
                break
            left = answer["uncompared"]
    verdict = answer.get("gate")
    if verdict is None:
        raise Unfinished("the server is of an older corotriage, which has no gate in its API")
    click.echo("\n".join(map(printable, verdict["markdown"].splitlines())))
    return verdict["status"], verdict["doubt"]


def _print_faults(comparison: "ToolchainComparison") -> None:
    listed = [each for each in comparison.listed if each.change not in (Change.UNCHANGED, Change.STILL_BROKEN)]
    if not listed:
        return
    heads = ["CHANGE", "ID", "CASE", comparison.base.name, comparison.candidate.name, "DETAIL"]
    rows = [
        [each.change.label, str(each.case_id), each.case_name, each.base.outcome, each.candidate.outcome, _detail(each)]
        for each in listed
    ]
    print_table(heads, rows, {Change.NEWLY_BROKEN.label: "red", Change.FIXED.label: "green"})
    click.echo()


def _print_costs(comparison: "ToolchainComparison", verdict: "Gate") -> None:
    found = comparison.costs.found
    if not found:
        return
    shown = [each for number, each in enumerate(found) if number < MOST_COSTS or each.change in verdict.offending]
    rows = [
        [
            change.kind.label + " (fails)" * (change in verdict.offending),
            str(case_id),
            str(change.place) + f" (in {files:,} files)" * (files > 1),
            change.sentence,
        ]
        for change, case_id, files in shown
    ]
    print_table(["COST", "ID", "WHERE", "WHAT AND WHY"], rows, {f"{kind.label} (fails)": "red" for kind in ChangeKind})
    click.echo(
        f"And {len(found) - len(shown):,} more, which the page and the API list.\n" if len(shown) < len(found) else ""
    )


def _detail(difference: "Difference") -> str:
    grown = (f"{name}: {before} to {after} bytes" for name, (before, after) in difference.grown_frames.items())
    return "; ".join(filter(None, [", ".join(grown), difference.message]))


def _as_junit(comparison: "ToolchainComparison", verdict: "Gate") -> bytes:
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
    costs = (
        junit.Entry(
            " ".join(filter(None, [f"{change.name} ({change.place}): {change.kind.label}", change.caller])),
            junit.Status.FAILED if change in verdict.offending else junit.Status.PASSED,
            change.sentence,
        )
        for change in comparison.costs.changes
        if change.kind.is_worse
    )
    return junit.render(f"{comparison.base} to {comparison.candidate}", [*entries, *costs])
