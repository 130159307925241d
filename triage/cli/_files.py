"""How every command reads a user's file, and says what is wrong with it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from splitter.ir.errors import IRError

from . import _machine
from ._exits import REFUSED

if TYPE_CHECKING:
    from triage.intake import Options, Report

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


class UnusableFile(click.ClickException):
    """Printed as it is, as a compiler would, so that an editor can jump to the line."""

    exit_code = REFUSED

    def show(self, file: IO[Any] | None = None) -> None:
        click.echo(self.message, file=file, err=True)


def name_of(path: Path, *, shorten: bool = False) -> str:
    return "<stdin>" if str(path) == "-" else click.format_filename(path, shorten=shorten)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns an IRError into a message about this file, and exit status 2."""
    name = name_of(path)
    try:
        yield
    except IRError as error:
        raise UnusableFile(error.diagnostic(name) if error.line else f"{name}: error: {error.message}") from None


def read_report(path: Path, options: "Options", *, with_ir: bool = True) -> "Report":
    """Whatever intake takes, from a file or from `-`. C++ comes with its IR, if that is wanted."""
    from triage import intake
    from triage.sandbox.errors import InfrastructureError

    with blaming(path):
        try:
            registry, limits = _machine.registry(), _machine.limits()
            report = intake.read_file(path, options, registry=registry, limits=limits)
            return intake.admitted(report, registry, limits) if report.unit and with_ir else report
        except InfrastructureError as error:
            raise IRError(str(error)) from error


def read_ir(path: Path) -> str:
    """The file's IR, each line with the number that it has in the file."""
    from triage.intake import Options
    from triage.running.pipelines import STANDARD_PIPELINE

    # Nothing is run, so a RUN line's pipeline is no reason to refuse the file.
    report = read_report(path, Options(passes=STANDARD_PIPELINE))
    if report.source and not report.source.emitted:
        raise UnusableFile(f"{name_of(path)}: error: clang fails before there is any IR; `corotriage run` shows how")
    return "\n" * (report.first_line - 1) + report.text


def read_both(first: Path, second: Path) -> tuple[str, str]:
    if str(first) == str(second) == "-":
        raise UnusableFile("error: only one of the two files can be standard input")
    return read_ir(first), read_ir(second)


def intake_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that say how to take a report. The command gets them as `options`."""

    @click.option("--passes", default="", metavar="PIPELINE", help="Default: the RUN line's, or clang's own.")
    @click.option("--flags", default="", metavar="FLAGS", help="For C++: clang's flags, such as '-O1 -g -DN=2'.")
    @click.option("--std", "standard", default="", metavar="STANDARD", help="For C++. Default: c++20.")
    @click.option("-O", "level", default="", metavar="LEVEL", help="For C++: 0-3, s or z. Default: 2.")
    @click.option("--target", default="", metavar="TRIPLE", help="For C++. Default: this machine's.")
    @click.option("--eha", is_flag=True, help="For C++: asynchronous exceptions, as MSVC's /EHa.")
    @functools.wraps(command)
    def with_options(
        *arguments: Any, passes: str, flags: str, standard: str, level: str, target: str, eha: bool, **rest: Any
    ) -> Any:
        from triage.intake import Options

        return command(*arguments, options=Options(passes, standard, level, target, eha, flags), **rest)

    return with_options
