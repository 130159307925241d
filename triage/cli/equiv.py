"""`corotriage equiv`: whether a split module behaves like the one that it was made from."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from triage.report.printable import printable

from . import _machine
from ._files import FILE, blaming, name_of, read_both
from ._terminal import status_line

if TYPE_CHECKING:
    from splitter.ir.module import Module
    from triage.oracle import Counterexample, Verdict

EXIT_STATUS = {"same": 0, "different": 1, "inconclusive": 3}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the whole verdict as JSON.")
@click.option(
    "--optimised/--only-split", default=None, help="Whether other passes ran as well. By default, the two modules tell."
)
@click.argument("before", type=FILE)
@click.argument("after", type=FILE)
def command(as_json: bool, optimised: bool | None, before: Path, after: Path) -> None:
    """Check that AFTER, a split module, behaves like BEFORE.

    Both are interpreted; nothing is run natively. Exits 0 for same, 1 for different and 3 for inconclusive.
    """
    from triage.oracle.judge import compare

    paths, steps = (before, after), _machine.limits().oracle_steps
    original, output = modules = list(map(_module, paths, read_both(*paths)))
    try:
        with status_line("Interpreting") as progress:
            verdict = compare(original, output, optimised, steps, progress)
    except Exception:
        from splitter.cfg.verify import require_valid

        # The oracle can run most invalid IR, which helps to explain it, so it is not refused beforehand.
        for path, module in zip(paths, modules, strict=True):
            with blaming(path):
                require_valid(module)
        raise
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(verdict), indent=2))
    else:
        files = {"before": name_of(before), "after": name_of(after)}
        for line in _lines(verdict, files):
            click.echo(printable(line))
    raise SystemExit(EXIT_STATUS[verdict.verdict])


def _module(path: Path, text: str) -> "Module":
    from triage.oracle.reading import read_module

    with blaming(path):
        return read_module(text)


def _lines(verdict: "Verdict", files: dict[str, str]) -> list[str]:
    from triage.oracle import title_of

    if verdict.counterexample:
        return [f"different: {title_of(verdict.signature)}", "", *_counterexample(verdict.counterexample, files)]
    lines = [f"{verdict.verdict}: {verdict.message}"]
    lines += [
        f"  {each.function}: {each.suspends_reached} of {each.suspends} suspend points, "
        f"{each.blocks_reached} of {each.blocks} blocks"
        for each in verdict.coverage
    ]
    return lines + [f"  not judged: {reason}" for reason in verdict.reasons if reason != verdict.message]


def _counterexample(example: "Counterexample", files: dict[str, str]) -> list[str]:
    rows = [
        ("run", example.entry),
        ("steps", ", ".join(example.steps) or "none"),
        *[("both", event) for event in example.agreed],
        ("input", example.expected),
        ("output", example.actual),
        ("cause", example.cause),
    ]
    places = [f"{files[place.side]}:{place.line}: in {place.function}: {place.note}" for place in example.places]
    return [*[f"  {label:<8}{text}" for label, text in rows], "", *places]
