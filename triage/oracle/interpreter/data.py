"""Values at run time.

Integers, addresses and the bits of floats are unsigned Python ints. Structs, arrays and vectors are tuples.
A `PartlyUndefined` stands for a value with undefined bits, or for a whole aggregate that is undefined. It has no
arithmetic, so the quick paths need no test for it: they catch the TypeError.
"""

from typing import Any, TypeAlias

from .halts import UndefinedBehaviour, UndefinedKind

Datum: TypeAlias = Any
Registers: TypeAlias = list[Any]


class PartlyUndefined:
    """`unknown` has a one for each undefined bit; those bits are zero in `bits`."""

    __slots__ = ("bits", "unknown")

    def __init__(self, bits: int, unknown: int) -> None:
        self.bits = bits
        self.unknown = unknown

    def __bool__(self) -> bool:
        raise UndefinedBehaviour(UndefinedKind.UNDEFINED, "branches on an undefined value")


UNDEF = PartlyUndefined(0, -1)
#: Unlike undef, it survives `and` with zero. In memory it becomes undef.
POISON = PartlyUndefined(0, -1)


def ones(bits: int) -> int:
    return (1 << bits) - 1


def signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value ^ half) - half


def bounds(bits: int, is_signed: bool) -> tuple[int, int]:
    """The least and the greatest integer of a type."""
    lowest = -(1 << (bits - 1)) if is_signed else 0
    return lowest, lowest + ones(bits)


def clamped(value: int, bits: int, is_signed: bool) -> int:
    lowest, highest = bounds(bits, is_signed)
    return max(lowest, min(value, highest))


def parts(value: Datum) -> tuple[int, int]:
    """The defined bits of a scalar, and the mask of the others."""
    return (value.bits, value.unknown) if type(value) is PartlyUndefined else (value, 0)


def from_parts(bits: int, unknown: int, full: int) -> Datum:
    unknown &= full
    return PartlyUndefined(bits & full & ~unknown, unknown) if unknown else bits & full


def known(value: Datum, use: str) -> int:
    """The value, which has to be defined for this use, such as "prints"."""
    if type(value) is not int:
        raise UndefinedBehaviour(UndefinedKind.UNDEFINED, f"{use} an undefined value")
    return value


def members(value: Datum, count: int) -> tuple[Datum, ...]:
    return value if type(value) is tuple else (value,) * count
