"""`corotriage diff`: what differs between two split modules."""

import shutil
import sys
from pathlib import Path

import click

from splitter.releases import NEWEST_SPELLING, OLDEST

from ._files import FILE, blaming, name_of, read_both


@click.command()
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@click.option("-y", "--side-by-side", is_flag=True, help="Two columns, as wide as the terminal.")
@click.option(
    "-U", "--context", default=3, show_default=True, type=click.IntRange(0), help="Equal lines around a change."
)
@click.option("--frames", "all_frames", is_flag=True, help="Show every frame, also those that are the same.")
@click.option("--raw", is_flag=True, help="Show the diff of the text itself. The exit status stays the comparison's.")
@click.option("-q", "--brief", is_flag=True, help="Print only the first sentence.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole comparison as JSON.")
@click.option(
    "--llvm",
    "version",
    type=click.IntRange(OLDEST),
    default=NEWEST_SPELLING,
    help="The older of the LLVMs that made the two. Promises that it cannot spell are ignored.",
)
@click.option("--color", type=click.Choice(["auto", "always", "never"]), default="auto", show_default=True)
def command(
    a: Path,
    b: Path,
    side_by_side: bool,
    context: int,
    all_frames: bool,
    raw: bool,
    brief: bool,
    as_json: bool,
    version: int,
    color: str,
) -> None:
    """Compare two split modules.

    Names, the order of blocks and of frame slots, numbering, spelling, dead code and debug info are ignored.
    Exits 0 if the two are the same, and 1 if they differ.
    """
    from triage.compare import UnreadableSide, compare
    from triage.compare.raw import raw_diff

    from ._comparison import Printer

    texts = read_both(a, b)
    labels = name_of(a, shorten=a.name != b.name), name_of(b, shorten=a.name != b.name)
    try:
        comparison = compare(*texts, *labels, version)
    except UnreadableSide as error:
        with blaming((a, b)[error.side]):
            raise

    if as_json:
        import msgspec

        click.echo(msgspec.json.encode(comparison))
    else:
        width = shutil.get_terminal_size((160, 0)).columns if side_by_side else 0
        printer = Printer(labels, context, width)
        printer.summary(comparison)
        if not brief:
            printer.details(comparison, all_frames, [raw_diff(*texts)] if raw else comparison.diffs)
        click.echo("\n".join(printer.lines), color={"always": True, "never": False}.get(color))
    sys.exit(0 if comparison.same else 1)
