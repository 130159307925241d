"""What a modelled function is."""

from collections.abc import Callable
from typing import TypeAlias

from ..data import Datum

#: Takes the machine and then the call's arguments. It returns the result, or raises Thrown.
Model: TypeAlias = Callable[..., Datum]


class Declined(Exception):
    """A model leaves this one call to the world, as that of an unknown function."""


def succeed(processor: object, *ignored: Datum) -> int:
    return 0
