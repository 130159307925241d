"""How a command ends when it has no result. Statuses 0 and 1 are each command's own."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

REFUSED = 2  # a wrong call, or an unusable file
UNFINISHED = 3  # work could not be done, through no fault of the input
INTERRUPTED = 130


class Refused(click.ClickException):
    exit_code = REFUSED


class Unfinished(click.ClickException):
    exit_code = UNFINISHED


@contextmanager
def refusing(*errors: type[Exception]) -> Iterator[None]:
    """Ends the command with the message of any of these errors, and status 2."""
    try:
        yield
    except errors as error:
        raise Refused(str(error)) from error
