"""Floating point, on the bits of half, bfloat, float and double. Wider types can only be moved about."""

import math
import operator
import struct
from collections.abc import Callable

from splitter.ir.types import Type

from .data import POISON, Datum, ones, signed
from .halts import NotModelled
from .integers import Operation, spreading

_FORMATS = {"half": ("<e", 2), "float": ("<f", 4), "double": ("<d", 8)}


def decode(bits: int, type_name: str) -> float:
    if type_name == "bfloat":
        return decode(bits << 16, "float")
    code, size = _format(type_name)
    number: float = struct.unpack(code, int.to_bytes(bits, size, "little"))[0]
    return number


def encode(number: float, type_name: str) -> int:
    if type_name == "bfloat":
        bits = encode(number, "float")
        return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    code, _ = _format(type_name)
    try:
        packed = struct.pack(code, math.nan if math.isnan(number) else number)
    except OverflowError:
        packed = struct.pack(code, math.copysign(math.inf, number))
    return int.from_bytes(packed, "little")


def is_nan(bits: int, type_name: str) -> bool:
    return type_name in _FORMATS and math.isnan(decode(bits, type_name))


def _format(type_name: str) -> tuple[str, int]:
    if type_name not in _FORMATS:
        raise NotModelled(f"arithmetic on {type_name}")
    return _FORMATS[type_name]


def literal(text: str, type_name: str) -> int:
    if not text.startswith("0x"):
        return encode(float(text), type_name)
    if text[2] in "HRK":
        return int(text[3:], 16)
    if text[2] in "LM":  # the low word comes first
        return int(text[19:] + text[3:19], 16)
    bits = int(text, 16)
    return bits if type_name == "double" else encode(decode(bits, "double"), type_name)


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _rounding(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda number: math.copysign(to_integer(number), number) if math.isfinite(number) else number


def _ignoring_nan(choose: Callable[[float, float], float]) -> Callable[[float, float], float]:
    return lambda left, right: right if math.isnan(left) else choose(left, right)


#: Instructions, and the intrinsics whose result is exactly specified.
FUNCTIONS: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "frem": math.fmod,
    "fneg": operator.neg,
    "fabs": abs,
    "sqrt": math.sqrt,
    "copysign": math.copysign,
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "trunc": _rounding(math.trunc),
    "rint": _rounding(round),
    "nearbyint": _rounding(round),
    "round": _rounding(lambda number: int(number) + int(2 * math.modf(number)[0])),
    "minnum": _ignoring_nan(min),
    "maxnum": _ignoring_nan(max),
    "fmuladd": lambda left, right, addend: left * right + addend,
}


def arithmetic(name: str, type_: Type) -> Operation:
    compute, type_name = FUNCTIONS[name], type_.text

    def exact(*operands: int) -> int:
        numbers = [decode(operand, type_name) for operand in operands]
        try:
            return encode(compute(*numbers), type_name)
        except ValueError:  # outside the function's domain
            return encode(math.nan, type_name)

    return spreading(exact)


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


def conversion(opcode: str, source: Type, source_bits: int, target: Type, target_bits: int) -> Operation:
    def to_integer(bits: int) -> Datum:
        number = decode(bits, source.text)
        lowest = -(1 << (target_bits - 1)) if opcode == "fptosi" else 0
        if not math.isfinite(number) or not lowest <= int(number) <= lowest + ones(target_bits):
            return POISON
        return int(number) & ones(target_bits)

    def from_integer(value: int) -> int:
        return encode(float(signed(value, source_bits) if opcode == "sitofp" else value), target.text)

    def between_floats(bits: int) -> int:
        return encode(decode(bits, source.text), target.text)

    if opcode.startswith("fpto"):
        return spreading(to_integer)
    return spreading(from_integer if opcode.endswith("tofp") else between_floats)
