"""`corotriage toolchains`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from triage.sandbox.errors import InfrastructureError, ToolchainError

from ._exits import refusing
from ._store import open_store
from ._terminal import print_table

if TYPE_CHECKING:
    from triage.toolchains.registry import Registry


@click.group()
def command() -> None:
    """List, install, add and remove LLVM toolchains. `opt` and `opt-NN` on PATH are found without this."""


@command.command("list")
def list_() -> None:
    """Show every implementation, and how many cases it has run."""
    open_store()
    from triage.cases.history import progress, toolchains

    capabilities = toolchains.announce()
    here = {each.name: each for each in capabilities.registry.implementations()}
    rows = []
    for tally in progress.of_columns():
        column = tally.implementation
        if not column.active:
            where = "removed"
        elif column.pk in capabilities.implementations:
            where = f"{here[column.name].origin}  {here[column.name].path}"
        else:
            where = f"{'another build, ' if column.name in here else ''}on {column.host}"
        rows.append([column.name, column.version, str(tally.judged + tally.gaps), str(tally.pending), where])
    print_table(["NAME", "LLVM", "RUN", "WAITING", "WHERE"], rows)


@command.command()
@click.argument("versions", nargs=-1, type=int)
@click.option("--newest", type=click.IntRange(min=1), metavar="N", help="The N newest releases, unless already found.")
@click.option("--clang", is_flag=True, help="Each with its clang, for C++ reports.")
def install(versions: tuple[int, ...], newest: int | None, clang: bool) -> None:
    """Install LLVM releases, such as 22 23, from conda-forge. Needs no root."""
    if not versions and not newest:
        raise click.UsageError("name the versions to install, such as: corotriage toolchains install 22 23")
    from triage.toolchains.arrivals import missing

    with _changing() as registry:
        for major in dict.fromkeys([*versions, *missing(registry, newest or 0, clang=clang)]):
            click.echo(f"Installing LLVM {major} ...", err=True)
            installed = registry.install(major, clang=clang)
            click.echo(f"{installed.name} is LLVM {installed.version}.")


@command.command()
@click.argument("name")
@click.argument("path", type=click.Path(path_type=Path))
def add(name: str, path: Path) -> None:
    """Register your own build. PATH is its opt or its libLLVM, or the build folder or prefix that has one."""
    with _changing() as registry:
        added = registry.add(name, path)
        click.echo(f"{added.name} is LLVM {added.version}.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget an added toolchain, or delete an installed one. Its results stay."""
    with _changing() as registry:
        from triage.cases.history import toolchains

        try:
            registry.remove(name)
        except ToolchainError:
            if any(each.name == name for each in registry.implementations()):
                raise
            # It is another machine's. If no worker has it any more, new cases should stop waiting for it.
            column = toolchains.named(name)
            if workers := toolchains.takers()[column.pk]:
                raise ToolchainError(f"{name} is on {workers[0].host}: remove it there.") from None
            toolchains.retire(column)

        if stand_in := next((each for each in registry.implementations() if each.name == name), None):
            click.echo(f"Removed {name}. The name now means the one {stand_in.origin}, {stand_in.path}.")
        else:
            click.echo(f"Removed {name}. Its results stay.")


@contextmanager
def _changing() -> Iterator["Registry"]:
    """Tells the store about this machine's toolchains afterwards, even if only some of the change was made."""
    open_store()
    from triage.cases.history import toolchains
    from triage.cases.models import Run, State

    unfinished = Run.objects.exclude(state=State.DONE)
    before = unfinished.count()
    with refusing(ToolchainError, InfrastructureError):
        try:
            yield toolchains.registry()
        finally:
            toolchains.announce()
    if (queued := unfinished.count() - before) > 0:
        click.echo(f"Runs of stored cases queued for a server or worker, behind fresh uploads: {queued}", err=True)
