"""`corotriage import`."""

from typing import IO

import click

from ._exits import Refused, Unfinished
from ._store import open_store


@click.command("import")
@click.argument("source", metavar="ARCHIVE", type=click.File("rb"))
def command(source: IO[bytes]) -> None:
    """Fill an empty store from an archive of `corotriage export`, wholly or not at all. "-" is standard input."""
    open_store(pages=True)
    from django.db import Error as DatabaseError

    from triage.cases.storage import archive

    try:
        cases = archive.read(source)
    except archive.ArchiveError as error:
        raise Refused(f"{error}. Nothing was changed.") from error
    except (DatabaseError, OSError) as error:
        raise Unfinished(f"{error}. Nothing was changed.") from error
    click.echo(f"Cases imported: {cases}", err=True)
