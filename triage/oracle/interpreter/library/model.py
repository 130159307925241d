"""What a modelled function is."""

from collections.abc import Callable
from typing import TypeAlias

from ..data import Datum

#: Takes the machine and then the call's arguments. It returns the result, or raises Thrown.
Model: TypeAlias = Callable[..., Datum]
