"""The one way in which a command opens the store."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from triage.cases.agent import Agent
    from triage.cases.toolchains import Bench


UNFINISHED = 3  # the exit status when work could not be done, through no fault of the input


class Refused(click.ClickException):
    exit_code = 2


class Unfinished(click.ClickException):
    exit_code = UNFINISHED


@contextmanager
def working() -> Iterator["Agent"]:
    """Opens the store and makes this process a worker. A failure of ours ends the command with status 3."""
    from triage.toolchains import children, limits

    with refusing(ValueError):
        children.configure(limits.from_environment())
    children.warm_up()  # while Django loads
    open_store()
    from django.db import Error as DatabaseError

    from triage.cases import batch
    from triage.toolchains.errors import InfrastructureError, ToolchainError

    try:
        with refusing(ToolchainError), batch.joined() as agent:
            yield agent
    except (DatabaseError, InfrastructureError, OSError) as error:
        raise Unfinished(f"{error}. What was stored stays queued: run the command again.") from error


@contextmanager
def refusing(*errors: type[Exception]) -> Iterator[None]:
    """Ends the command with the message of any of these errors, and status 2."""
    try:
        yield
    except errors as error:
        raise Refused(str(error)) from error


def open_store(*, pages: bool = False) -> None:
    """Sets the store up on first use. Import from `triage.cases` only after this."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from triage.site import startup

    try:
        startup.start(pages=pages)
    except (DatabaseError, ImproperlyConfigured, OSError, ValueError) as error:
        raise Refused(f"cannot open the store: {error}") from error


def say_what_is_missing() -> None:
    """Warns of what this machine lacks, for a process that is about to run cases."""
    from triage.cases import toolchains
    from triage.toolchains import sandbox

    if not toolchains.registry().reference():
        click.echo(
            "No opt was found, so cases run only on the splitter and on the LLVM inside llvmlite.\n"
            "With a network, get LLVM's releases with: corotriage toolchains install --newest 3",
            err=True,
        )
    if not sandbox.is_confining():
        click.echo("This kernel has no Landlock: runs have time and memory limits, but no sandbox.", err=True)


def say_what_is_disputed(bench: "Bench", names: Iterable[str]) -> None:
    """Warns where results will not come from the build that the user has here."""
    from triage.cases import toolchains

    for name in filter(bench.disputed.__contains__, names):
        click.echo(
            f"{name}: a running worker on {toolchains.named(name).host} has another build of it, or another version of"
            " corotriage. That worker runs it.",
            err=True,
        )


def stored_case(case_id: int) -> tuple[str, str, list[str]]:
    """A case's text and pipeline, and the keys of the signatures that its newest failing opt shows."""
    open_store()
    from triage.cases import overview
    from triage.cases.models import Case
    from triage.toolchains.implementations import Kind

    case = Case.objects.filter(pk=case_id).first()
    if case is None:
        raise click.UsageError(f"there is no case {case_id}")
    (row,) = overview.rows([case])
    failing = [run for run in row.runs.values() if run.is_failure and run.implementation.kind == Kind.OPT]
    if not failing:
        raise click.UsageError(f"case {case_id} fails on no opt, so there is no fault to look for")
    sightings = failing[-1].sightings.select_related("fault__signature")
    return case.input.text, case.passes, [sighting.fault.signature.key for sighting in sightings]
