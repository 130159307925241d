"""`corotriage check`: the coroutine rules."""

from pathlib import Path

import click

from triage.report.printable import printable

from ._files import FILE, blaming, name_of, read_ir


@click.command()
@click.argument("file", type=FILE)
def command(file: Path) -> None:
    """Name each coroutine rule that FILE breaks, with its line.

    Exits 1 if there is an error. Warnings alone do not change the exit status.
    """
    from splitter.rules import check

    text = read_ir(file)
    with blaming(file):
        findings = check(text)
    for rule, severity, line, function, message in findings:
        click.echo(printable(f"{name_of(file)}:{line}: {severity}: in {function}: {message} [{rule}]"))
    if any(finding.severity == "error" for finding in findings):
        raise SystemExit(1)
