"""`corotriage run`."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from splitter.ir.errors import IRError
from triage.projects import is_database
from triage.report.printable import printable

from ._exits import REFUSED, Unfinished, refusing
from ._files import intake_options, name_of
from ._matrix import print_cases
from ._programs import expect_option
from ._store import say_what_is_disputed, say_what_is_missing, working
from ._taken import Json, Taken
from ._terminal import progress_bar

if TYPE_CHECKING:
    from triage.intake import Options

    from ._project import Project


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--impl", "names", multiple=True, metavar="NAME", help="Only this implementation; may be repeated.")
@intake_options
@expect_option
@click.option("--project", "project_name", default="", metavar="NAME", help="For compile_commands.json: its name.")
@click.option("--execute", is_flag=True, help="Also build each version's program and run it natively, confined.")
@click.option("--no-oracle", is_flag=True, help="Do not check that valid outputs behave like their inputs.")
@click.option("--again", is_flag=True, help="Run afresh, even where a result is stored.")
@click.option("--json", "as_json", is_flag=True, help="Print the cases as JSON.")
@click.option("--server", metavar="URL", help="Have a shared instance run them. Its token is in COROTRIAGE_TOKEN.")
@click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="With --server: give up when nothing has finished for this long.",
)
def command(
    paths: tuple[Path, ...],
    names: tuple[str, ...],
    options: "Options",
    expected: str | None,
    project_name: str,
    execute: bool,
    no_oracle: bool,
    again: bool,
    as_json: bool,
    server: str | None,
    wait: float,
) -> None:
    """Store files, or whole folders, as cases and run them. Needs no server. "-" is standard input.

    A compile_commands.json is a project: each of its files that has coroutines becomes a case.

    Exits with 0 once all have run, whatever the outcomes, and with 2 if a file was unusable.
    """
    from triage.intake import ENDINGS

    files = list(dict.fromkeys(file for path in paths for file in _reports_in(path)))
    if not files:
        raise click.UsageError(f"found no file that ends in {', '.join(ENDINGS)}")

    if expected is not None and no_oracle:
        raise click.UsageError("--expect needs the oracle, which runs the program: leave out --no-oracle")

    inputs = _project_among(files, project_name, expected) or files
    if execute and no_oracle:
        raise click.UsageError("--execute needs the oracle, to tell a wrong program from a wrong compiler")
    if execute and server is not None:
        raise click.UsageError("--execute is for this machine. A server's operator sets COROTRIAGE_EXECUTE")
    if execute:
        os.environ["COROTRIAGE_EXECUTE"] = "1"  # the settings are read later

    if server is None:
        cases, errors = _run_here(inputs, names, options, expected, oracle=not no_oracle, again=again)
    else:
        from ._remote import run_there

        cases, errors = run_there(
            server, inputs, names, options, expected, oracle=not no_oracle, again=again, wait=wait
        )
    if as_json:
        click.echo(json.dumps({"cases": cases, "errors": errors}))
    else:
        print_cases(cases)
    if not isinstance(inputs, list):
        inputs.say_what_was_found(len(cases))
    for error in errors:
        name = name_of(Path(error["path"]))
        place = f"{name}:{error['line']}" if error["line"] else name
        click.echo(printable(f"{place}: error: {error['message']}"), err=True)

    if errors:
        raise SystemExit(REFUSED)
    if not all(case["done"] for case in cases):
        raise Unfinished("some work could not be finished. It stays queued.")


def _project_among(files: Sequence[Path], name: str, expected: str | None) -> "Project | None":
    if not any(map(is_database, files)):
        if name:
            raise click.UsageError("--project names the project of a compile_commands.json, and there is none")
        return None
    if len(files) > 1 or expected is not None:
        raise click.UsageError("a compile_commands.json is run by itself: without other files, and without --expect")
    from ._project import Project

    return Project(files[0], name)


def _reports_in(path: Path) -> Iterator[Path]:
    """A file that is named is always taken. In a folder, hidden files and those of other kinds are not."""
    from triage import intake

    if not os.path.isdir(path):
        yield path
        return
    unlisted: list[OSError] = []
    for folder, below, names in os.walk(path, onerror=unlisted.append):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and intake.ends_in(name, intake.ENDINGS):
                yield Path(folder, name)
    yield from (Path(error.filename) for error in unlisted)  # to be reported like any file that cannot be read


def _run_here(
    inputs: "list[Path] | Project",
    names: Sequence[str],
    options: "Options",
    expected: str | None,
    *,
    oracle: bool,
    again: bool,
) -> tuple[list[Json], list[Json]]:
    """A case for each usable file, under that file's name, and an error for each other."""
    with working() as worker, progress_bar() as progress:
        from triage.cases import folders, overview, reviews, runs, typed_passes
        from triage.cases.history import toolchains
        from triage.cases.models import Priority, Run
        from triage.cases.storage.chunks import chunks
        from triage.cases.work import foreground

        chosen = [toolchains.runnable(name) for name in dict.fromkeys(names)] or toolchains.columns()
        say_what_is_disputed(worker.capabilities, map(str, chosen))
        if not names:
            say_what_is_missing()
        with refusing(IRError):
            typed_passes.check(options.passes)
        if isinstance(inputs, list):
            cases, unusable = folders.store_files(inputs, options, chosen, oracle=oracle, progress=progress)
            for case in dict.fromkeys(cases.values()) if expected is not None else ():
                reviews.decide(case, expected=expected, priority=Priority.BATCH)
            taken = Taken.of_files({file: case.pk for file, case in cases.items()}, unusable)
        else:
            taken = inputs.store(options, chosen, oracle=oracle, progress=progress)
        case_ids = taken.case_ids
        if again:
            for ids in chunks(case_ids):
                runs.reset(Run.objects.filter(case__in=ids, implementation__in=chosen), Priority.BATCH)
        foreground.finish(worker, case_ids, chosen, oracle=oracle, rules=not names, progress=progress)

    return taken.as_json(overview.cases_as_json(case_ids, chosen, oracle=oracle))
