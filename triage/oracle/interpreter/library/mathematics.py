"""math.h. What IEEE 754 fixes is computed here. The rest is asked of this machine's C library, as LLVM's constant
folding does, and its last digit counts as left open."""

import ctypes
import platform
from collections.abc import Callable
from functools import cache, partial

from splitter.ir.types import KEYWORD_TYPES

from .. import floats, softfloat
from ..data import POISON, Datum, PartlyUndefined, ones, signed
from ..halts import NotModelled
from ..processor import Processor
from . import decimals
from .model import Model

#: Each with its name among the operations of `floats`.
_EXACT = {"fmod": "frem", "fmin": "minnum", "fmax": "maxnum"}
_EXACT |= {
    name: name for name in ("sqrt", "fabs", "copysign", "fma", "floor", "ceil", "trunc", "round", "rint", "nearbyint")
}
_APPROXIMATE = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "hypot", "erf", "erfc"),
    *("tgamma", "lgamma", "remainder", "nextafter", "fdim", "logb"),
)
_SUFFIXES = {"float": "f", "double": "", "x86_fp80": "l"}


class _LongDouble(ctypes.c_longdouble):
    """ctypes would turn a result of its own class into a float."""


_C_TYPES: dict[str, type[ctypes.c_float | ctypes.c_double | _LongDouble]] = {
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}
if platform.machine() == "x86_64":
    _C_TYPES["x86_fp80"] = _LongDouble


@cache
def _host_function(name: str, type_name: str) -> Callable[..., Datum]:
    try:
        function = ctypes.CDLL(None)[name + _SUFFIXES[type_name]]
        function.restype = _C_TYPES[type_name]
    except (AttributeError, KeyError):
        raise NotModelled(f"{name} of {type_name}") from None
    return function


def _approximate(name: str, processor: Processor, type_name: str, *operands: int) -> int:
    function, form = _host_function(name, type_name), floats.format_of(type_name)
    result = function(*[_C_TYPES[type_name].from_buffer_copy((bits | 0).to_bytes(16, "little")) for bits in operands])
    is_float = isinstance(result, float)
    bits = floats.encode(result, type_name) if is_float else int.from_bytes(bytes(result)[:10], "little")
    if not form.is_finite(bits) or not bits & ~form.sign:
        return floats.converted(bits, type_name, type_name)
    return int(processor.freedoms.choose("the last digit of a mathematical function", bits, bits + 1, bits - 1))


def _to_integer(rounding: str, processor: Processor, type_name: str, bits: int) -> Datum:
    form = floats.format_of(type_name)
    whole = softfloat.truncated(form.unpack(floats.exactly(rounding, type_name)(bits)))
    if abs(whole) >> 63:
        raise NotModelled("rounding a float to an integer that cannot hold it")
    return whole & ones(64)


def _scale(processor: Processor, type_name: str, bits: int, power: int) -> int:
    form = floats.format_of(type_name)
    mantissa, old = form.unpack(bits)
    shift = max(-(1 << 16), min(signed(power, 32), 1 << 16))
    return form.pack(mantissa, old + shift) if mantissa and form.is_finite(bits) else bits


def _frexp(processor: Processor, type_name: str, bits: int) -> tuple[int, int]:
    form = floats.format_of(type_name)
    mantissa, power = form.unpack(bits)
    if not mantissa or not form.is_finite(bits):
        return bits, 0
    return form.pack(mantissa, -mantissa.bit_length()), power + mantissa.bit_length() & ones(32)


def _modf(processor: Processor, type_name: str, bits: int) -> tuple[int, int]:
    rest = floats.exactly("frem", type_name)(bits, floats.encode(1, type_name))
    is_infinite = floats.classify(bits, type_name) & floats.FloatClass.INFINITE
    return bits & floats.format_of(type_name).sign if is_infinite else rest, floats.exactly("trunc", type_name)(bits)


def _powi(processor: Processor, type_name: str, bits: int, power: int) -> int:
    return _approximate("pow", processor, type_name, bits, floats.encode(signed(power, 32), type_name))


#: Those that are intrinsics too. Each takes the processor and the name of the type first.
FUNCTIONS: dict[str, Callable[..., Datum]] = {
    **{name: partial(_approximate, name) for name in _APPROXIMATE},
    **{prefix + rounding: partial(_to_integer, rounding) for prefix in ("l", "ll") for rounding in ("round", "rint")},
    "ldexp": _scale,
    "scalbn": _scale,
    "frexp": _frexp,
    "modf": _modf,
    "powi": _powi,
}


def _model(name: str, code: str) -> Model:
    def compute(processor: Processor, *operands: Datum) -> Datum:
        type_name = decimals.float_type(processor, code)
        if any(type(operand) is PartlyUndefined for operand in operands):
            return POISON
        if name in _EXACT:
            return floats.exactly(_EXACT[name], type_name)(*operands)
        if name not in ("frexp", "modf"):
            return FUNCTIONS[name](processor, type_name, *operands)
        number, place = operands
        result, other = FUNCTIONS[name](processor, type_name, number)
        processor.memory.store(place, other, KEYWORD_TYPES[type_name if name == "modf" else "i32"])
        return result

    return compute


_CODES = {"f": "f", "": "d", "l": "e"}
MODELS = {name + end: _model(name, code) for name in {*_EXACT, *FUNCTIONS} - {"powi"} for end, code in _CODES.items()}
