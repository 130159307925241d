"""The `corotriage` command. Each subcommand is the `command` of the module that bears its name."""

import importlib
import pkgutil
import sys

import click

from ._exits import Refused, Unfinished


class Subcommands(click.Group):
    """Imports a subcommand only when it is asked for, so that none pays for another's start-up."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.rstrip("_").replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        """Python ends a traceback with status 1, which many subcommands use for a verdict."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError, EOFError):
            raise
        except Exception as error:
            from django.core.exceptions import ValidationError

            if isinstance(error, ValidationError):  # how the store says no, in words for the user
                raise Refused(" ".join(error.messages)) from error
            sys.excepthook(type(error), error, error.__traceback__)
            raise Unfinished("that was a failure of corotriage, not a verdict") from error


@click.group(cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="corotriage")
def main() -> None:
    """Triage LLVM coroutine bugs: one reproducer, every LLVM, and a second opinion."""
