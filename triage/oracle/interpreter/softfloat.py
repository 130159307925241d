"""Binary floating point of any width, on integers. A finite number is a signed mantissa and a power of two."""

import math
from collections.abc import Callable
from typing import TypeAlias

from .data import ones

Scaled: TypeAlias = tuple[int, int]


class Format:
    """`precision` counts the leading one, which only x86's extended format stores."""

    def __init__(self, exponent_bits: int, precision: int, stores_leading_one: bool = False) -> None:
        self.precision = precision
        self.stored = precision - (not stores_leading_one)
        self.sign = 1 << exponent_bits + self.stored
        self._leading_one = 1 << precision - 1
        self._stored_mask, self._field_mask = ones(self.stored), ones(exponent_bits)
        self.infinity = self._field_mask << self.stored | self._leading_one & self._stored_mask
        self.nan = self.infinity | self._leading_one >> 1
        self._least_power = 3 - (1 << exponent_bits - 1) - precision
        self._overflow = 1 << precision
        self._meanings: dict[int, tuple[int, int, bool]] = {}

    def is_finite(self, bits: int) -> bool:
        return bits & ~self.sign < self.infinity

    def unpack(self, bits: int) -> Scaled:
        top = bits >> self.stored
        leading_one, power, is_negative = self._meanings.get(top) or self._meaning(top)
        mantissa = bits & self._stored_mask | leading_one
        return -mantissa if is_negative else mantissa, power

    def _meaning(self, top: int) -> tuple[int, int, bool]:
        """Of a sign and an exponent's field."""
        field = top & self._field_mask
        self._meanings[top] = self._leading_one if field else 0, max(field - 1, 0) + self._least_power, top != field
        return self._meanings[top]

    def pack(self, mantissa: int, power: int) -> int:
        """Rounds to the nearest, and a tie to the even one."""
        sign = 0
        if mantissa < 0:
            sign, mantissa = self._field_mask + 1, -mantissa
        excess = mantissa.bit_length() - self.precision
        if power + excess < self._least_power:
            excess = self._least_power - power
        if excess > 0:
            mantissa = (mantissa + (1 << excess - 1) - 1 + (mantissa >> excess & 1)) >> excess
            if mantissa == self._overflow:
                mantissa, excess = self._leading_one, excess + 1
        else:
            mantissa <<= -excess
        field = power + excess - self._least_power + 1 if mantissa >= self._leading_one else 0
        if field >= self._field_mask:
            return sign << self.stored | self.infinity
        return (sign | field) << self.stored | mantissa & self._stored_mask

    def converted(self, old: "Format", bits: int) -> int:
        """A NaN becomes the usual one."""
        sign, magnitude = (self.sign, bits - old.sign) if bits >= old.sign else (0, bits)
        if magnitude < old.infinity:
            return sign | self.pack(*old.unpack(magnitude))
        return sign | self.infinity if magnitude == old.infinity else self.nan


def add(left: Scaled, right: Scaled) -> Scaled:
    if left[1] < right[1]:
        left, right = right, left
    return (left[0] << left[1] - right[1]) + right[0], right[1]


def subtract(left: Scaled, right: Scaled) -> Scaled:
    gap = left[1] - right[1]
    return ((left[0] << gap) - right[0], right[1]) if gap >= 0 else (left[0] - (right[0] << -gap), left[1])


def multiply(left: Scaled, right: Scaled) -> Scaled:
    return left[0] * right[0], left[1] + right[1]


#: More bits than any format has. An inexact result gets a last bit of one, so that it never rounds as a tie.
_AMPLE = 120


def divide(left: Scaled, right: Scaled) -> Scaled:
    shift = _AMPLE + right[0].bit_length()
    quotient, rest = divmod(left[0] << shift, right[0])
    return quotient << 1 | (rest != 0), left[1] - right[1] - shift - 1


def _square_root(number: Scaled) -> Scaled:
    shift = 2 * _AMPLE + number[1] % 2
    root = math.isqrt(number[0] << shift)
    return root << 1 | (root * root != number[0] << shift), (number[1] - shift) // 2 - 1


def _remainder(left: Scaled, right: Scaled) -> Scaled:
    power = min(left[1], right[1])
    rest = (abs(left[0]) << left[1] - power) % (abs(right[0]) << right[1] - power)
    return -rest if left[0] < 0 else rest, power


def truncated(number: Scaled) -> int:
    mantissa, power = number
    magnitude = abs(mantissa) << power if power >= 0 else abs(mantissa) >> -power
    return -magnitude if mantissa < 0 else magnitude


#: Each raises ZeroDivisionError or ValueError outside its domain.
OPERATIONS: dict[str, Callable[..., Scaled]] = {
    "fadd": add,
    "fsub": subtract,
    "fmul": multiply,
    "fdiv": divide,
    "frem": _remainder,
    "sqrt": _square_root,
    "fma": lambda left, right, addend: add(multiply(left, right), addend),
}
