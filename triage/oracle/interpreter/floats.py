"""Floating point, on the bits of each type. Python's floats do what they can do exactly, and integers the rest."""

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import TypeAlias

from splitter.ir.types import Type

from . import encoding, softfloat
from .data import POISON, Datum, bounds, ones
from .halts import NotModelled
from .integers import Operation, spreading
from .softfloat import Format

Exact: TypeAlias = Callable[..., int]

FORMATS = {
    "half": Format(5, 11),
    "bfloat": Format(8, 8),
    "float": Format(8, 24),
    "double": Format(11, 53),
    "x86_fp80": Format(15, 64, stores_leading_one=True),
    "fp128": Format(15, 113),
}
_STRUCTS = {"half": struct.Struct("<e"), "float": struct.Struct("<f"), "double": struct.Struct("<d")}


class FloatClass:
    """Masks, as llvm.is.fpclass takes them. A class that has a sign has a bit for each."""

    SIGNALING_NAN = 1
    QUIET_NAN = 2
    NAN = 1 | 2
    INFINITE = 4 | 512
    SUBNORMAL = 16 | 128
    ZERO = 32 | 64


def format_of(type_name: str) -> Format:
    if type_name not in FORMATS:
        raise NotModelled(f"arithmetic on {type_name}")
    return FORMATS[type_name]


def classify(bits: int, type_name: str) -> int:
    form = format_of(type_name)
    sign, magnitude = divmod(bits, form.sign)
    if magnitude > form.infinity:
        return FloatClass.QUIET_NAN if magnitude >= form.nan else FloatClass.SIGNALING_NAN
    rank = (magnitude > 0) + (magnitude >> form.stored > 0) + (magnitude == form.infinity)
    return 32 >> rank if sign else 64 << rank


def is_nan(bits: int, type_name: str) -> bool:
    return type_name in FORMATS and bits % FORMATS[type_name].sign > FORMATS[type_name].infinity


def converted_nan(bits: int, source: str, target: str) -> int:
    """It keeps its sign and the high bits of its payload."""
    old, new = FORMATS[source], format_of(target)
    payload = (bits & ones(old.precision - 1)) << new.precision >> old.precision
    return (new.sign if bits & old.sign else 0) | (new.infinity | payload if payload else new.nan)


def converted(bits: int, source: str, target: str) -> int:
    return format_of(target).converted(format_of(source), bits)


def decode(bits: int, type_name: str) -> float:
    """A type that is wider than double is rounded."""
    if type_name not in _STRUCTS:
        return decode(converted(bits, type_name, "double"), "double")
    packer = _STRUCTS[type_name]
    number: float = packer.unpack(int.to_bytes(bits, packer.size, "little"))[0]
    return number


def encode(number: float, type_name: str) -> int:
    if math.isnan(number):
        return format_of(type_name).nan
    if type_name not in _STRUCTS:
        return converted(encode(number, "double"), "double", type_name)
    try:
        return int.from_bytes(_STRUCTS[type_name].pack(number), "little")
    except OverflowError:
        return encode(math.copysign(math.inf, number), type_name)


def as_fraction(bits: int, type_name: str) -> Fraction:
    """Of a finite number."""
    mantissa, power = format_of(type_name).unpack(bits)
    return mantissa * Fraction(2) ** power


def nearest(number: Fraction, type_name: str) -> int:
    return format_of(type_name).pack(*softfloat.divide((number.numerator, 0), (number.denominator, 0)))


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


def _stand_in(bits: int, type_name: str) -> float:
    """A float of the same sign and class. That decides every result which is zero, infinite or no number."""
    form = FORMATS[type_name]
    if not form.is_finite(bits):
        return decode(bits, type_name)
    return math.copysign(bits & ~form.sign != 0, -1 if bits & form.sign else 1)


def _rank(bits: int, form: Format) -> int:
    """Orders all but NaNs."""
    return form.sign - bits if bits & form.sign else bits


def _half_away(number: Fraction) -> int:
    return math.trunc(number + Fraction(1 if number > 0 else -1, 2))


def _rounding(to_integer: Callable[[Fraction], int], type_name: str, bits: int) -> int:
    form = format_of(type_name)
    if not form.is_finite(bits):
        return converted(bits, type_name, type_name)
    return form.pack(to_integer(as_fraction(bits, type_name)), 0) | bits & form.sign


def _extreme(choose: Callable[..., int], ignores_nan: bool, type_name: str, *operands: int) -> int:
    form, numbers = format_of(type_name), [bits for bits in operands if not is_nan(bits, type_name)]
    if not numbers or (len(numbers) < len(operands) and not ignores_nan):
        return form.nan
    return choose(numbers, key=lambda bits: (_rank(bits, form), -bits))


_ARITHMETIC: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "frem": math.fmod,
    "sqrt": math.sqrt,
    "fma": lambda left, right, addend: left * right + addend,
}
#: Each takes the name of the type first.
_BY_TYPE: dict[str, Exact] = {
    "floor": partial(_rounding, math.floor),
    "ceil": partial(_rounding, math.ceil),
    "trunc": partial(_rounding, math.trunc),
    "round": partial(_rounding, _half_away),
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), partial(_rounding, round)),
    **dict.fromkeys(("minnum", "minimumnum"), partial(_extreme, min, True)),
    **dict.fromkeys(("maxnum", "maximumnum"), partial(_extreme, max, True)),
    "minimum": partial(_extreme, min, False),
    "maximum": partial(_extreme, max, False),
}
#: Each takes the sign bit first.
_ON_BITS: dict[str, Exact] = {
    "fneg": lambda sign, value: value ^ sign,
    "fabs": lambda sign, value: value & ~sign,
    "copysign": lambda sign, value, model: value & ~sign | model & sign,
}
BASIC = ("fadd", "fsub", "fmul", "fdiv")
#: Instructions, and the intrinsics whose result is exactly specified.
OPERATIONS = (*_ARITHMETIC, *_BY_TYPE, *_ON_BITS, "fmuladd")


def _on_integers(name: str, type_name: str) -> Exact:
    form, compute = format_of(type_name), softfloat.OPERATIONS[name]
    unpack, pack, magnitude, endless = form.unpack, form.pack, form.sign - 1, form.infinity

    def exact(*operands: int) -> int:
        try:
            for bits in operands:
                if bits & magnitude >= endless:
                    if name == "frem" and form.is_finite(operands[0]) and not is_nan(bits, type_name):
                        return operands[0]
                    break
            else:
                mantissa, power = compute(*map(unpack, operands))
                if mantissa:
                    return pack(mantissa, power)
        except (ZeroDivisionError, ValueError):
            pass
        try:
            return encode(_ARITHMETIC[name](*[_stand_in(bits, type_name) for bits in operands]), type_name)
        except ValueError:  # outside the function's domain
            return form.nan

    def on_two(left: int, right: int) -> int:
        if left & magnitude < endless and 0 < right & magnitude < endless:
            mantissa, power = compute(unpack(left), unpack(right))
            if mantissa:
                return pack(mantissa, power)
        return exact(left, right)

    return on_two if name in BASIC else exact


def _on_doubles(name: str, type_name: str) -> Exact:
    """A double is so much wider than a float that rounding to the one and then to the other does no harm."""
    compute, packer = _ARITHMETIC[name], _STRUCTS[type_name]
    unpack, pack, size = struct.Struct(packer.format + packer.format[1]).unpack, packer.pack, 2 * packer.size
    width, no_number = 8 * packer.size, format_of(type_name).nan

    def exact(left: int, right: int) -> int:
        number = compute(*unpack((right << width | left).to_bytes(size, "little")))
        try:
            return int.from_bytes(pack(number), "little") if number == number else no_number
        except OverflowError:
            return encode(number, type_name)

    return exact


@cache
def exactly(name: str, type_name: str) -> Exact:
    """One of `OPERATIONS`, with its usual result."""
    if name in _ON_BITS:
        return partial(_ON_BITS[name], format_of(type_name).sign)
    if name in _BY_TYPE:
        return partial(_BY_TYPE[name], type_name)
    if name == "fmuladd":
        multiply, add = exactly("fmul", type_name), exactly("fadd", type_name)
        return lambda left, right, addend: add(multiply(left, right), addend)
    if type_name in _STRUCTS and name in BASIC:
        return _on_doubles(name, type_name)
    return _on_integers(name, type_name)


@cache
def on_all_lanes(name: str, type_name: str, count: int) -> Callable[..., Datum] | None:
    """A basic operation or fmuladd on whole vectors. It gives None unless all lanes are defined and give numbers."""
    if name not in (*BASIC, "fmuladd") or type_name not in _STRUCTS:
        return None
    packer = _STRUCTS[type_name]
    numbers = struct.Struct(f"<{count}{packer.format[1]}")
    bits = encoding.packer("little", packer.size, count)
    assert bits is not None
    compute = _ARITHMETIC["fmul" if name == "fmuladd" else name]

    def exact(left: Datum, right: Datum, addend: Datum = None) -> Datum:
        try:
            results = [*map(compute, numbers.unpack(bits.pack(*left)), numbers.unpack(bits.pack(*right)))]
            if addend is not None:
                products = numbers.unpack(numbers.pack(*results))
                results = [*map(operator.add, products, numbers.unpack(bits.pack(*addend)))]
            return None if math.isnan(sum(results)) else bits.unpack(numbers.pack(*results))
        except (struct.error, OverflowError):
            return None

    return exact


def arithmetic(name: str, type_: Type) -> Operation:
    return spreading(exactly(name, type_.text))


def comparison(predicate: str, type_: Type) -> Operation:
    form = format_of(type_.text)
    magnitude, infinity, if_unordered = form.sign - 1, form.infinity, int(predicate[0] == "u" or predicate == "true")
    holds = getattr(operator, predicate[1:], lambda left, right: predicate in ("ord", "true"))

    def exact(left: int, right: int) -> int:
        if left & magnitude > infinity or right & magnitude > infinity:
            return if_unordered
        return 1 if holds(_rank(left, form), _rank(right, form)) else 0

    return spreading(exact)


def conversion(
    opcode: str, source: Type, source_bits: int, target: Type, target_bits: int, is_nonnegative: bool
) -> Operation:
    form = format_of(target.text if opcode.endswith("tofp") else source.text)
    (lowest, highest), half = bounds(target_bits, is_signed=opcode == "fptosi"), 1 << (source_bits - 1)

    def to_integer(bits: int) -> Datum:
        whole = softfloat.truncated(form.unpack(bits))
        if not form.is_finite(bits) or not lowest <= whole <= highest:
            return POISON
        return whole & ones(target_bits)

    def from_integer(value: int) -> Datum:
        if value < half:
            return form.pack(value, 0)
        return POISON if is_nonnegative else form.pack(value - 2 * half if opcode == "sitofp" else value, 0)

    if opcode.startswith("fpto"):
        return spreading(to_integer)
    if opcode.endswith("tofp"):
        return spreading(from_integer)
    return spreading(partial(format_of(target.text).converted, form))
