"""`corotriage export`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from ._exits import Refused, Unfinished
from ._store import open_store


@click.command()
@click.argument("path", metavar="ARCHIVE", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--force", is_flag=True, help="Replace ARCHIVE if it exists, once the new one is whole.")
def command(path: Path, force: bool) -> None:
    """Write the whole store, accounts included, to one archive. "-" is standard output.

    The server and the workers may go on running.
    """
    to_output = str(path) == "-"
    if to_output and sys.stdout.isatty():
        raise click.UsageError("an archive is no text: name a file, or redirect the output")
    if not to_output and path.exists():
        if not path.is_file():
            raise Refused(f'{path} is no ordinary file: to write to a pipe, use "-"')
        if not force:
            raise Refused(f"{path} exists: choose another name, or replace it with --force")
    open_store(pages=True)
    from django.db import Error as DatabaseError

    from triage.cases.storage import archive

    try:
        with _standard_output() if to_output else _whole_or_absent(path) as target:
            cases = archive.write(target)
    except OSError as error:
        raise Refused(f"cannot write {path}: {error.strerror}") from error
    except DatabaseError as error:
        raise Unfinished(f"the store could not be read: {error}") from error
    click.echo(f"Cases exported: {cases}", err=True)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def _whole_or_absent(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it."""
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".export-")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
