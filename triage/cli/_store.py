"""The one way in which a command opens the store."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from splitter.ir.collector import CollectorPaused

from . import _machine
from ._exits import Refused, Unfinished, refusing

if TYPE_CHECKING:
    from triage.cases.history.toolchains import Capabilities
    from triage.cases.models import Case
    from triage.cases.work.worker import LocalWorker

FOR_THE_FIRST_RUN = ("splitter.versions", "triage.intake.syntax", "triage.outputs.summary", "llvmlite.binding")


@contextmanager
def working() -> Iterator["LocalWorker"]:
    """Opens the store and makes this process a worker. A failure of ours ends the command with status 3."""
    from triage.sandbox import children

    children.configure(_machine.limits())
    children.warm_up(*FOR_THE_FIRST_RUN)  # while Django loads
    with CollectorPaused():
        open_store()
        from django.db import Error as DatabaseError

        from triage.cases.work import foreground
        from triage.sandbox.errors import InfrastructureError, ToolchainError

        gc.freeze()  # all that has been imported lives to the end

    try:
        with refusing(ToolchainError), foreground.joined() as worker:
            yield worker
    except (DatabaseError, InfrastructureError, OSError) as error:
        raise Unfinished(f"{error}. What was stored stays queued: run the command again.") from error


def open_store(*, pages: bool = False) -> None:
    """Sets the store up on first use. Import from `triage.cases` only after this."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from triage.site import startup

    try:
        startup.start(pages=pages)
    except (DatabaseError, ImproperlyConfigured, OSError, ValueError) as error:
        raise Refused(f"cannot open the store: {error}") from error
    _refuse_to_execute_unconfined()


def _refuse_to_execute_unconfined() -> None:
    from django.conf import settings

    from triage.sandbox import processes, programs

    if settings.EXECUTE and not processes.is_confining():
        raise Refused(f"--execute and COROTRIAGE_EXECUTE are refused: {programs.REFUSAL}")


def stored_case(case_id: int) -> "Case":
    open_store()
    from triage.cases.models import Case

    case = Case.objects.filter(pk=case_id).first()
    if case is None:
        raise click.UsageError(f"there is no case {case_id}; `corotriage run FILE` stores one and prints its id")
    return case


def say_what_is_missing(*, is_installing: bool = False) -> None:
    """Warns of what this machine lacks, for a process that is about to run cases."""
    from triage.cases.history import toolchains
    from triage.sandbox import limits, processes

    if is_installing:
        click.echo("Installing the newest LLVM releases in the background. The page shows the progress.", err=True)
    elif not toolchains.registry().reference():
        click.echo(
            "No opt was found, so cases run only on the splitter and on the LLVM inside llvmlite.\n"
            "With a network, get LLVM's releases with: corotriage toolchains install --newest 3",
            err=True,
        )
    if not processes.is_confining():
        click.echo(f"There is no sandbox without Landlock and seccomp. Runs are limited {limits.in_words()}.", err=True)


def say_what_is_disputed(capabilities: "Capabilities", names: Iterable[str]) -> None:
    """Warns where results will not come from the build that the user has here."""
    from triage.cases.history import toolchains

    for name in filter(capabilities.disputed.__contains__, names):
        click.echo(
            f"{name}: a running worker on {toolchains.named(name).host} has another build of it, or another version of"
            " corotriage. That worker runs it.",
            err=True,
        )
