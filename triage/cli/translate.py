"""`corotriage translate`: a file in another LLVM version's IR."""

from pathlib import Path

import click

from splitter.releases import NEWEST_SPELLING, OLDEST
from splitter.versions import UntranslatableError, translate

from ._files import FILE, blaming, name_of, read_ir


@click.command()
@click.option("--to", "version", type=click.IntRange(OLDEST, NEWEST_SPELLING), required=True, help="The LLVM version.")
@click.option("--explain", is_flag=True, help="List what was rewritten, on standard error.")
@click.argument("file", type=FILE)
def command(version: int, explain: bool, file: Path) -> None:
    """Print FILE in the IR of another LLVM version.

    Meaning and line numbers stay the same. Exits 1 if that version cannot express something in the file.
    """
    text = read_ir(file)
    with blaming(file):
        try:
            translation = translate(text, version)
        except UntranslatableError as error:
            click.echo(error.diagnostic(name_of(file)), err=True)
            raise SystemExit(1) from None
    click.echo(translation.text.encode(), nl=False)
    if explain:
        for rewrite in translation.rewrites:
            click.echo(rewrite, err=True)
