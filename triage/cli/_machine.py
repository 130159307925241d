"""This machine's limits and toolchains, for commands that need them before the store, or without it."""

from typing import TYPE_CHECKING

from ._exits import Refused

if TYPE_CHECKING:
    from triage.sandbox.limits import Limits
    from triage.toolchains.registry import Registry


def limits() -> "Limits":
    from triage.sandbox.limits import from_environment

    try:
        return from_environment()
    except (ValueError, OverflowError) as error:
        raise Refused(f"a limit in the environment is not a number: {error}") from error


def registry() -> "Registry":
    from triage.toolchains.registry import Registry, default_folder

    return Registry(default_folder())
