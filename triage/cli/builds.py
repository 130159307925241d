"""`corotriage builds`."""

import re
from typing import TYPE_CHECKING

import click

from triage.sandbox.errors import ToolchainError

from ._exits import refusing
from ._store import open_store
from ._terminal import print_table

if TYPE_CHECKING:
    from triage.cases.models import Implementation


@click.group()
def command() -> None:
    """List and pin the builds that a toolchain's name has stood for.

    A BUILD is NAME, NAME@previous, NAME@7, NAME@2026-05-31 or NAME@REVISION.
    """


@command.command("list")
@click.argument("name")
def list_(name: str) -> None:
    """Show the kept builds of NAME, oldest first."""
    toolchain = _named(name)
    from triage.cases.history import progress

    rows = []
    for point in progress.over_builds(toolchain):
        build = point.implementation
        day = f"{build.first_seen:%Y-%m-%d %H:%M}" if build.first_seen else ""
        counts = [str(point.judged), str(point.failing)]
        rows.append([build.label, day, build.version, build.revision, *counts, "pinned" * build.pinned])
    print_table(["BUILD", "FIRST SEEN (UTC)", "LLVM", "REVISION", "RUN", "FAILING", ""], rows)


@command.command()
@click.argument("build")
def pin(build: str) -> None:
    """Keep a build's results, however many builds follow it."""
    click.echo(f"{_change(build, pinned=True)} is pinned.")


@command.command()
@click.argument("build")
def unpin(build: str) -> None:
    """Let a build go when it is no longer among the newest."""
    click.echo(f"{_change(build, pinned=False)} is not pinned.")


@command.command("revision")
@click.argument("build")
@click.argument("revision")
def set_revision(build: str, revision: str) -> None:
    """Record the commit of a build that does not state it."""
    if not re.fullmatch(r"\w[\w./-]{0,99}", revision, re.ASCII):
        raise click.UsageError("a revision is a commit's hash or a tag")
    click.echo(f"{_change(build, revision=revision)} is {revision}.")


def _named(name: str) -> "Implementation":
    open_store()
    from triage.cases.history import toolchains
    from triage.cases.work import foreground

    with refusing(ToolchainError), foreground.joined():  # which takes note of a rebuild
        return toolchains.named(name)


def _change(name: str, **fields: object) -> str:
    build = _named(name)
    from triage.cases.models import Implementation

    Implementation.builds.filter(pk=build.pk).update(**fields)
    return build.label
