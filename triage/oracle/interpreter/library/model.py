"""What a modelled function is."""

from collections.abc import Callable
from typing import NoReturn, TypeAlias

from ..data import Datum
from ..halts import NotModelled

#: Takes the processor and then the call's arguments. It returns the result, or raises Thrown.
Model: TypeAlias = Callable[..., Datum]

#: As Linux numbers them. Python's `errno` has those of the machine that we run on.
EAGAIN, EBUSY, EINVAL, ERANGE, EDEADLK, EOVERFLOW, ETIMEDOUT = 11, 16, 22, 34, 35, 75, 110


class Declined(Exception):
    """A model leaves this one call to the world, as that of an unknown function."""


def succeed(processor: object, *ignored: Datum) -> int:
    return 0


def refusing(what: str) -> Model:
    def refuse(processor: object, *ignored: Datum) -> NoReturn:
        raise NotModelled(what)

    return refuse
