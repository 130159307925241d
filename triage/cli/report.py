"""`corotriage report`."""

from pathlib import Path
from typing import Any

import click

from splitter.releases import OLDEST
from triage.report.printable import printable

from ._exits import Unfinished, refusing
from ._store import stored_case


@click.command()
@click.argument("case_id", metavar="CASE", type=click.IntRange(1, 2**63 - 1))
@click.option("--format", "form", type=click.Choice(["markdown", "lit"]), default="markdown", show_default=True)
@click.option("--impl", "implementation", default="", metavar="NAME", help="Default: the newest opt that fails.")
@click.option("--signature", default="", metavar="TEXT", help="Picks one of several faults.")
@click.option("--llvm", type=click.IntRange(min=OLDEST), metavar="N", help="Spell the test for this version.")
@click.option("--unreduced", is_flag=True, help="Use the case as it is.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
def command(case_id: int, form: str, output: Path | None, **wanted: Any) -> None:
    """Print a report for LLVM's tracker, or a lit test, for the stored case with this id.

    It is about one fault, and made from its smallest reduction. Exits 1 if no LLVM fails on it.
    """
    case = stored_case(case_id)
    from triage.cases import handover
    from triage.sandbox.errors import InfrastructureError

    try:
        document = (handover.lit_test if form == "lit" else handover.markdown_report)(case, handover.Wanted(**wanted))
    except handover.NothingToReport as error:
        raise click.ClickException(printable(str(error))) from error
    except InfrastructureError as error:
        raise Unfinished(str(error)) from error

    if output:
        with refusing(OSError):
            output.write_bytes(document.text.encode())
    else:
        click.echo(document.text.encode(), nl=False)
    for remark in document.remarks:
        click.echo(printable(remark), err=True)
