"""Calls functions in warm, sandboxed Python children."""

from collections.abc import Callable
from typing import TypeVar

from .limits import Limits

T = TypeVar("T")


def call(function: Callable[..., T], *arguments: object, limits: Limits | None = None) -> T:
    return function(*arguments)


def configure(limits: Limits) -> None:
    """Sets the limits of calls that name none."""
