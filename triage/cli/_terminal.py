"""Tables and progress bars."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from triage.report.printable import printable

LOG_SECONDS = 30


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]], colours: dict[str, str] | None = None) -> None:
    """`colours` is by a cell's text. Lines are never wrapped or cut, so that they can be searched."""
    lines = [[printable(cell) for cell in row] for row in (heads, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for cell, width in zip(line, widths, strict=True):
            colour = (colours or {}).get(cell)
            cells.append((click.style(cell, fg=colour) if colour else cell) + " " * (width - len(cell)))
        click.echo("  ".join(cells).rstrip())


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function to call with what is being done, how much is finished, and of how much."""
    if not sys.stderr.isatty():
        yield _for_a_log()
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda what, finished, total: bar.update(task, description=what, completed=finished, total=total)


def _for_a_log() -> Callable[[str, int, int], None]:
    """A log can show no bar. It gets a line now and then, and so nothing from a command that is soon done."""
    last = time.monotonic()

    def tell(what: str, finished: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_SECONDS:
            last = time.monotonic()
            click.echo(f"{what}: {finished:,} of {total:,}", err=True)

    return tell


@contextmanager
def status_line(first: str) -> Iterator[Callable[[str], None]]:
    """Gives a function to call with each new text. Silent in a log."""
    if not sys.stderr.isatty():
        yield lambda text: None
        return

    from rich.console import Console

    with Console(stderr=True).status(first, refresh_per_second=4) as status:
        yield status.update
