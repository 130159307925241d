"""How every command reads a user's file, and says what is wrong with it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from splitter.ir.errors import IRError

if TYPE_CHECKING:
    from triage.intake import Options, Report

FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


class UnusableFile(click.ClickException):
    """Printed as it is, as a compiler would, so that an editor can jump to the line."""

    exit_code = 2

    def show(self, file: IO[Any] | None = None) -> None:
        click.echo(self.message, file=file, err=True)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns an IRError into a message about this file, and exit status 2."""
    name = "<stdin>" if str(path) == "-" else click.format_filename(path)
    try:
        yield
    except IRError as error:
        raise UnusableFile(error.diagnostic(name) if error.line else f"{name}: error: {error.message}") from None


def read_report(path: Path, options: "Options | None" = None, *, check_syntax: bool = False) -> "Report":
    """Whatever intake takes, from a file or from `-`."""
    from triage import intake
    from triage.toolchains.errors import InfrastructureError
    from triage.toolchains.limits import from_environment
    from triage.toolchains.registry import Registry, default_folder

    limits = from_environment()
    registry = Registry(default_folder())
    with blaming(path):
        try:
            report = intake.read_file(path, options, registry=registry, limits=limits)
            if check_syntax:
                intake.check_syntax(report.text, registry, limits, report.first_line)
        except InfrastructureError as error:
            raise IRError(str(error)) from error
    return report


def read_ir(path: Path) -> str:
    """The file's IR, each line with the number that it has in the file."""
    report = read_report(path)
    return "\n" * (report.first_line - 1) + report.text


def intake_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that say how to take a report. The command gets them as `options`."""

    @click.option("--passes", default="", metavar="PIPELINE", help="Default: the RUN line's, or the standard one.")
    @click.option("--std", "standard", default="", metavar="STANDARD", help="For C++. Default: c++20.")
    @click.option("-O", "level", default="", metavar="LEVEL", help="For C++: 0-3, s or z. Default: the pipeline's.")
    @click.option("--target", default="", metavar="TRIPLE", help="For C++. Default: this machine's.")
    @click.option("--eha", is_flag=True, help="For C++: asynchronous exceptions, as MSVC's /EHa.")
    @functools.wraps(command)
    def with_options(
        *arguments: Any, passes: str, standard: str, level: str, target: str, eha: bool, **rest: Any
    ) -> Any:
        from triage.intake import Options

        return command(*arguments, options=Options(passes, standard, level, target, eha), **rest)

    return with_options
