"""Integer arithmetic, comparisons and casts.

Each comes as a pair of functions: one for defined operands, which raises TypeError on others, and one for the rest.
"""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .data import POISON, UNDEF, Datum, from_parts, known, ones, parts, signed
from .halts import Kind, UndefinedBehaviour


class Operation(NamedTuple):
    exact: Callable[..., Datum]
    on_undefined: Callable[..., Datum]

    def apply(self, *operands: Datum) -> Datum:
        try:
            return self.exact(*operands)
        except TypeError:
            return self.on_undefined(*operands)


def spreading(exact: Callable[..., Datum]) -> Operation:
    """An operation of whose result nothing is known once a bit of an operand is not."""
    return Operation(exact, lambda *operands: POISON if POISON in operands else UNDEF)


_WRAPPING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def _wrapping(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    compute, full, half = _WRAPPING[opcode], ones(bits), 1 << (bits - 1)
    no_signed_wrap, no_unsigned_wrap = "nsw" in flags, "nuw" in flags

    def exact(left: int, right: int) -> Datum:
        result = compute(left, right)
        if no_unsigned_wrap and not 0 <= result <= full:
            return POISON
        if no_signed_wrap and not -half <= compute((left ^ half) - half, (right ^ half) - half) < half:
            return POISON
        return result & full

    def on_undefined(left: Datum, right: Datum) -> Datum:
        if left is POISON or right is POISON:
            return POISON
        (left, left_unknown), (right, right_unknown) = parts(left), parts(right)
        unknown = left_unknown | right_unknown
        return from_parts(compute(left, right), unknown | -unknown, full)  # a carry only travels upwards

    return Operation(exact, on_undefined)


def _bitwise(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    compute = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}[opcode]

    def disjoint(left: int, right: int) -> Datum:
        return POISON if left & right else left | right

    def on_undefined(left: Datum, right: Datum) -> Datum:
        if left is POISON or right is POISON:
            return POISON
        (left, left_unknown), (right, right_unknown) = parts(left), parts(right)
        unknown = left_unknown | right_unknown
        if opcode == "and":
            unknown &= (left | left_unknown) & (right | right_unknown)
        elif opcode == "or":
            unknown &= ~(left | right)
        return from_parts(compute(left, right), unknown, ones(bits))

    return Operation(disjoint if "disjoint" in flags else compute, on_undefined)


def _shift(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    full = ones(bits)

    def move(value: int, count: int) -> int:
        if opcode == "shl":
            return (value << count) & full
        return (signed(value, bits) if opcode == "ashr" else value) >> count & full

    def exact(value: int, count: int) -> Datum:
        if count >= bits:
            return POISON
        result = move(value, count)
        if flags and (
            ("exact" in flags and value & ones(count))
            or ("nuw" in flags and result >> count != value)
            or ("nsw" in flags and signed(result, bits) >> count != signed(value, bits))
        ):
            return POISON
        return result

    def on_undefined(value: Datum, count: Datum) -> Datum:
        if value is POISON or type(count) is not int:
            return POISON
        return from_parts(move(value.bits, count), move(value.unknown & full, count), full)

    return Operation(exact, on_undefined)


def _division(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    def exact(dividend: int, divisor: int) -> Datum:
        if opcode[0] == "s":
            dividend, divisor = signed(dividend, bits), signed(divisor, bits)
        if divisor == 0 or (divisor == -1 and dividend == -(1 << (bits - 1))):
            raise UndefinedBehaviour(Kind.DIVISION, "divides by zero" if divisor == 0 else "overflows a division")
        quotient = abs(dividend) // abs(divisor) * (-1 if (dividend < 0) != (divisor < 0) else 1)
        remainder = dividend - quotient * divisor
        if remainder and "exact" in flags:
            return POISON
        return (quotient if opcode.endswith("div") else remainder) & ones(bits)

    def on_undefined(dividend: Datum, divisor: Datum) -> Datum:
        known(divisor, "divides by")
        return POISON if dividend is POISON else UNDEF

    return Operation(exact, on_undefined)


_BINARY = {
    **dict.fromkeys(("add", "sub", "mul"), _wrapping),
    **dict.fromkeys(("and", "or", "xor"), _bitwise),
    **dict.fromkeys(("shl", "lshr", "ashr"), _shift),
    **dict.fromkeys(("udiv", "sdiv", "urem", "srem"), _division),
}


@lru_cache(maxsize=512)
def binary(opcode: str, bits: int, flags: frozenset[str] = frozenset()) -> Operation:
    return _BINARY[opcode](opcode, bits, flags)


@lru_cache(maxsize=512)
def comparison(predicate: str, bits: int, same_sign: bool = False) -> Operation:
    holds = getattr(operator, predicate[-2:])
    full = ones(bits)
    flip = 1 << (bits - 1) if predicate[0] == "s" else 0  # turns the signed order into the unsigned

    def exact(left: int, right: int) -> int:
        return 1 if holds(left ^ flip, right ^ flip) else 0

    def of_one_sign(left: int, right: int) -> Datum:
        return POISON if (left ^ right) >> (bits - 1) else exact(left, right)

    def extremes(value: Datum) -> tuple[int, int]:
        defined, unknown = parts(value)
        return (defined ^ flip) & ~unknown, ((defined ^ flip) | unknown) & full

    def on_undefined(left: Datum, right: Datum) -> Datum:
        if left is POISON or right is POISON:
            return POISON
        if predicate in ("eq", "ne"):
            (left, left_unknown), (right, right_unknown) = parts(left), parts(right)
            differ = (left ^ right) & ~(left_unknown | right_unknown)
            return int(predicate == "ne") if differ else UNDEF
        answers = {holds(one, other) for one in extremes(left) for other in extremes(right)}
        return int(answers.pop()) if len(answers) == 1 else UNDEF

    return Operation(of_one_sign if same_sign else exact, on_undefined)


@lru_cache(maxsize=512)
def resize(source: int, target: int, keeps_sign: bool = False, flags: frozenset[str] = frozenset()) -> Operation:
    """trunc, zext and sext, and the casts between integers and addresses."""
    full = ones(target)

    def convert(value: int) -> int:
        return (signed(value, source) if keeps_sign else value) & full

    def checked(value: int) -> Datum:
        result = convert(value)
        if (
            ("nneg" in flags and value >> (source - 1))
            or ("nuw" in flags and result != value)
            or ("nsw" in flags and signed(result, target) != signed(value, source))
        ):
            return POISON
        return result

    def on_undefined(value: Datum) -> Datum:
        if value is POISON:
            return POISON
        return from_parts(convert(value.bits), convert(value.unknown & ones(source)), full)

    return Operation(checked if flags else convert, on_undefined)
