"""What the versions' programs do, from a case as the API gives it, in a terminal."""

from itertools import zip_longest
from pathlib import Path

import click

from triage.report.printable import printable

from ._exits import refusing
from ._taken import Json
from ._terminal import print_table

MOST_LINES, LINES_BEFORE, WIDEST = 12, 3, 48

expect_option = click.option(
    "--expect",
    "expected",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=lambda context, parameter, path: None if path is None else _read_expected(path),
    help="What the program should print. A version that prints something else is a miscompile.",
)


def _read_expected(path: Path) -> str:
    from splitter.ir.errors import IRError
    from triage.intake.expected import LONGEST, read

    with refusing(OSError, IRError), path.open("rb") as file:
        return read(file.read(LONGEST + 1))


def print_programs(case: Json) -> None:
    """A server of the first release sends none of this."""
    if fault := case.get("input_fault"):
        print_fault(fault)
        click.echo()
    if groups := case.get("behaviours"):
        _print_outputs(groups)
        for group in groups if len(groups) > 1 else ():
            parting = group["parting"]
            where = f" at {parting['file']}:{parting['line']}" if parting["line"] else ""
            click.echo(printable(f"First, {group['group']} {parting['message']}{where}."))
        if case["changed"]:
            click.echo("Nothing says which is right. Give the right output with --expect FILE.")
        click.echo()
    for group in case.get("native", []):
        _print_native(group)
    if case.get("caveat"):
        click.secho(printable(case["caveat"]), fg="yellow")


def _print_native(group: Json) -> None:
    word = {"same": " (right)", "different": " (wrong)"}.get(group["verdict"], "")
    names, lines = ", ".join(group["compilers"]), group["output"].splitlines()
    if not group["ending"]:
        click.echo(printable(f"Not run natively on {names}: {group['message']}."))
        return
    click.echo(printable(f"Run natively on {names}{word}, it {group['ending']}{':' if lines else '.'}"))
    for line in [*lines[:MOST_LINES], *["..."] * (len(lines) > MOST_LINES)]:
        click.echo(printable(f"    {line[: 2 * WIDEST]}"))
    for line in group["errors"].splitlines()[:MOST_LINES] if "Sanitizer" in group["ending"] else ():
        click.echo(printable(f"    {line[: 4 * WIDEST]}"))
    if group["message"]:
        click.echo(printable(f"{'It ' if group['verdict'] == 'different' else 'Note: '}{group['message']}."))
    click.echo()


def print_fault(fault: Json) -> None:
    """As a compiler would, so that an editor can jump to the lines."""
    for level, remark in [("error", fault), *(("note", each) for each in fault["history"])]:
        click.echo(printable(f"{remark['file']}:{remark['line']}: {level}: {remark['message']}"))
    if fault["cause"]:
        click.echo(printable(fault["cause"]))


def _print_outputs(groups: list[Json]) -> None:
    """Side by side, around the first line that differs."""
    heads = [f"{group['group']}{' (wrong)' * group['wrong']}".strip() for group in groups]
    rows = list(zip_longest(*(group["output"].splitlines() for group in groups)))
    first = next((number for number, row in enumerate(rows) if len(set(row)) > 1), 0)
    start = max(min(first - LINES_BEFORE, len(rows) - MOST_LINES), 0)
    table = [["", *(" ".join(group["implementations"]) for group in groups)]]
    for number, row in enumerate(rows[start : start + MOST_LINES], start + 1):
        table.append([f"{'>' if len(set(row)) > 1 else ' '} {number}", *((line or "")[:WIDEST] for line in row)])
    if rows[start + MOST_LINES :]:
        table.append(["", *("..." for _ in groups)])
    print_table(["", *heads], [*table, ["", *(f"({group['ending'][:WIDEST]})" for group in groups)]])
