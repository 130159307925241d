"""`corotriage projects`."""

import click

from triage.report.printable import printable

from ._exits import refusing
from ._store import open_store
from ._terminal import print_table


@click.group()
def command() -> None:
    """List and delete the projects that `corotriage run compile_commands.json` has made."""


@command.command("list")
def list_() -> None:
    """Show each project, with how many of its files have coroutines."""
    open_store()
    from triage.cases import projects

    counted = ("file_count", "case_count", "failing_count", "error_count")
    rows = [
        [project.name, *(str(getattr(project, name)) for name in counted), f"{project.read_at:%Y-%m-%d %H:%M}"]
        for project in projects.with_counts()
    ]
    print_table(["PROJECT", "FILES", "CASES", "FAILING", "UNUSABLE", "READ (UTC)"], rows)


@command.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a project with its cases. Those stay that another project has, or that came in by themselves."""
    open_store()
    from triage.cases import projects

    with refusing(projects.ProjectError):
        deleted = projects.delete(projects.named(name))
    click.echo(printable(f"{name} is deleted. Cases that went with it: {deleted}."))
