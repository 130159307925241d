"""Floating point, on the bits of half, bfloat, float and double. Wider types can only be moved about."""

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from splitter.ir.types import Type

from .data import POISON, Datum, ones, signed
from .halts import NotModelled
from .integers import Operation, spreading

Exact: TypeAlias = Callable[..., int]

#: The bits of the exponent and of the fraction, and struct's code.
FORMATS = {"half": (5, 10, "<e"), "bfloat": (8, 7, ""), "float": (8, 23, "<f"), "double": (11, 52, "<d")}


class FloatClass:
    """Masks, as llvm.is.fpclass takes them. A class that has a sign has a bit for each."""

    SIGNALING_NAN = 1
    QUIET_NAN = 2
    NAN = 1 | 2
    INFINITE = 4 | 512
    SUBNORMAL = 16 | 128
    ZERO = 32 | 64


def _format(type_name: str) -> tuple[int, int, str]:
    if type_name not in FORMATS:
        raise NotModelled(f"arithmetic on {type_name}")
    return FORMATS[type_name]


def sign_bit(type_name: str) -> int:
    exponent, fraction, _ = _format(type_name)
    return 1 << exponent + fraction


def infinity(type_name: str) -> int:
    exponent, fraction, _ = _format(type_name)
    return ones(exponent) << fraction


def nan(type_name: str) -> int:
    return infinity(type_name) | 1 << _format(type_name)[1] - 1


def classify(bits: int, type_name: str) -> int:
    sign, magnitude = divmod(bits, sign_bit(type_name))
    if magnitude > infinity(type_name):
        return FloatClass.QUIET_NAN if magnitude >= nan(type_name) else FloatClass.SIGNALING_NAN
    rank = (magnitude > 0) + (magnitude >> FORMATS[type_name][1] > 0) + (magnitude == infinity(type_name))
    return 32 >> rank if sign else 64 << rank


def is_nan(bits: int, type_name: str) -> bool:
    return type_name in FORMATS and bits % sign_bit(type_name) > infinity(type_name)


def converted_nan(bits: int, source: str, target: str) -> int:
    """It keeps its sign and the high bits of its payload."""
    payload = (bits & ones(FORMATS[source][1])) << FORMATS[target][1] >> FORMATS[source][1]
    return (sign_bit(target) if bits & sign_bit(source) else 0) | (
        infinity(target) | payload if payload else nan(target)
    )


def decode(bits: int, type_name: str) -> float:
    if type_name == "bfloat":
        return decode(bits << 16, "float")
    exponent, fraction, code = _format(type_name)
    number: float = struct.unpack(code, int.to_bytes(bits, (1 + exponent + fraction) // 8, "little"))[0]
    return number


def encode(number: float, type_name: str) -> int:
    if math.isnan(number):
        return nan(type_name)
    if type_name == "bfloat":
        is_plain = number != 0 and math.isfinite(number)
        return encode(_rounded(Fraction(number), type_name) if is_plain else number, "float") >> 16
    try:
        return int.from_bytes(struct.pack(_format(type_name)[2], number), "little")
    except OverflowError:
        return encode(math.copysign(math.inf, number), type_name)


def _rounded(exact: Fraction, type_name: str) -> float:
    """To the type's precision in one step. Going by way of a double would round twice."""
    exponent, fraction, _ = _format(type_name)
    power = abs(exact.numerator).bit_length() - exact.denominator.bit_length()  # the denominator is a power of two
    unit = max(power, 2 - (1 << exponent - 1)) - fraction
    try:
        magnitude = math.ldexp(round(abs(exact) / Fraction(2) ** unit), unit)
    except OverflowError:
        magnitude = math.inf
    return -magnitude if exact < 0 else magnitude


def literal(text: str, type_name: str) -> int:
    if not text.startswith("0x"):
        return encode(float(text), type_name)
    if text[2] in "HRK":
        return int(text[3:], 16)
    if text[2] in "LM":  # the low word comes first
        return int(text[19:] + text[3:19], 16)
    bits = int(text, 16)
    if is_nan(bits, "double"):
        return converted_nan(bits, "double", type_name)
    return bits if type_name == "double" else encode(decode(bits, "double"), type_name)


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _rounding(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda number: math.copysign(to_integer(number), number) if math.isfinite(number) else number


def _extreme(choose: Callable[..., float], ignores_nan: bool) -> Callable[[float, float], float]:
    def pick(left: float, right: float) -> float:
        if math.isnan(left) or math.isnan(right):
            return math.nan if not ignores_nan else right if math.isnan(left) else left
        return choose(left, right, key=lambda number: (number, math.copysign(1, number)))

    return pick


#: Instructions, and the intrinsics whose result is exactly specified.
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "frem": math.fmod,
    "sqrt": math.sqrt,
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "trunc": _rounding(math.trunc),
    "rint": _rounding(round),
    "nearbyint": _rounding(round),
    "round": _rounding(lambda number: int(number) + int(2 * math.modf(number)[0])),
    "roundeven": _rounding(round),
    **dict.fromkeys(("minnum", "minimumnum"), _extreme(min, ignores_nan=True)),
    **dict.fromkeys(("maxnum", "maximumnum"), _extreme(max, ignores_nan=True)),
    "minimum": _extreme(min, ignores_nan=False),
    "maximum": _extreme(max, ignores_nan=False),
}
#: Each takes the sign bit first.
_ON_BITS: dict[str, Exact] = {
    "fneg": lambda sign, value: value ^ sign,
    "fabs": lambda sign, value: value & ~sign,
    "copysign": lambda sign, value, model: value & ~sign | model & sign,
}
OPERATIONS = (*_FUNCTIONS, *_ON_BITS, "fma", "fmuladd")


def _fused(type_name: str, left: float, right: float, addend: float) -> float:
    if not (math.isfinite(left) and math.isfinite(right)):
        return left * right + addend
    if not math.isfinite(addend):
        return addend
    exact = Fraction(left) * Fraction(right) + Fraction(addend)
    return _rounded(exact, type_name) if exact else left * right + addend


def exactly(name: str, type_name: str) -> Exact:
    """One of `OPERATIONS`, with its usual result."""
    if name in _ON_BITS:
        return partial(_ON_BITS[name], sign_bit(type_name))
    if name == "fmuladd":
        multiply, add = exactly("fmul", type_name), exactly("fadd", type_name)
        return lambda left, right, addend: add(multiply(left, right), addend)
    compute = partial(_fused, type_name) if name == "fma" else _FUNCTIONS[name]

    def exact(*operands: int) -> int:
        numbers = [decode(operand, type_name) for operand in operands]
        try:
            return encode(compute(*numbers), type_name)
        except ValueError:  # outside the function's domain
            return nan(type_name)

    return exact


def arithmetic(name: str, type_: Type) -> Operation:
    return spreading(exactly(name, type_.text))


def comparison(predicate: str, type_: Type) -> Operation:
    def exact(left_bits: int, right_bits: int) -> int:
        left, right = decode(left_bits, type_.text), decode(right_bits, type_.text)
        if predicate in ("true", "false"):
            return int(predicate == "true")
        if math.isnan(left) or math.isnan(right):
            return int(predicate[0] == "u")
        if predicate in ("ord", "uno"):
            return int(predicate == "ord")
        return int(getattr(operator, predicate[1:])(left, right))

    return spreading(exact)


def conversion(
    opcode: str, source: Type, source_bits: int, target: Type, target_bits: int, is_nonnegative: bool
) -> Operation:
    def to_integer(bits: int) -> Datum:
        number = decode(bits, source.text)
        lowest = -(1 << (target_bits - 1)) if opcode == "fptosi" else 0
        if not math.isfinite(number) or not lowest <= int(number) <= lowest + ones(target_bits):
            return POISON
        return int(number) & ones(target_bits)

    def from_integer(value: int) -> Datum:
        if value >> (source_bits - 1) and is_nonnegative:
            return POISON
        number = signed(value, source_bits) if opcode == "sitofp" else value
        return encode(number if abs(number) < 1 << 53 else _rounded(Fraction(number), target.text), target.text)

    def between_floats(bits: int) -> int:
        return encode(decode(bits, source.text), target.text)

    if opcode.startswith("fpto"):
        return spreading(to_integer)
    return spreading(from_integer if opcode.endswith("tofp") else between_floats)
