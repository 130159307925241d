"""Numbers as text, and text as numbers, exactly as C's library has them."""

import itertools
import re
import string
from decimal import MAX_PREC, ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context, Decimal
from fractions import Fraction

from .. import floats
from ..data import clamped
from ..halts import NotModelled
from ..processor import Processor

_DIGITS = (string.digits + string.ascii_lowercase).encode()
_EXACT = Context(MAX_PREC)
_FLOAT = re.compile(
    rb"(?i)([-+]?)(?:(inf(?:inity)?)|(nan)(?:\(\w*\))?"
    rb"|0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([-+]?\d+))?"
    rb"|(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d+))?)"
)
#: Beyond this power, of two or of ten, every format has overflowed.
_GREATEST_POWER = 20_000


def float_type(processor: Processor, code: str) -> str:
    """The name of the type that is mangled as f, d, or e for long double."""
    if code != "e":
        return "float" if code == "f" else "double"
    triple = processor.program.original.triple or "x86_64"
    if "msvc" not in triple and re.match("x86_64|amd64|i.86", triple):
        return "x86_fp80"
    if re.match("(aarch64|riscv64).*linux", triple):
        return "fp128"
    raise NotModelled(f"the long double of {triple}")


def sign_of(bits: int, type_name: str) -> str:
    """LLVM leaves that of a NaN open."""
    return "-" if bits & floats.format_of(type_name).sign and not floats.is_nan(bits, type_name) else ""


def magnitude(bits: int, type_name: str) -> Decimal:
    """Of a finite number."""
    mantissa, power = floats.format_of(type_name).unpack(bits)
    if power >= 0 or not mantissa:
        return Decimal(abs(mantissa) << max(power, 0))
    return Decimal(abs(mantissa) * 5**-power).scaleb(power, _EXACT)


def shortest(bits: int, type_name: str) -> Decimal:
    """The magnitude with the fewest digits that are read back as the same finite number."""
    exact, wanted = magnitude(bits, type_name), bits & ~floats.format_of(type_name).sign
    roundings = (ROUND_HALF_EVEN, ROUND_DOWN, ROUND_UP)
    candidates = (Context(digits, rounding).plus(exact) for digits in itertools.count(1) for rounding in roundings)
    return next(each for each in candidates if floats.nearest(Fraction(each), type_name) == wanted).normalize(_EXACT)


def scientific(number: Decimal, precision: int) -> tuple[str, str]:
    """The digits and the exponent."""
    if not number:
        return f"{0:.{precision}f}", "e+00"
    digits, exponent = f"{number:.{precision}e}".split("e")
    return digits, f"e{int(exponent):+03}"


def written(bits: int, type_name: str, conversion: str, precision: int, keeps_point: bool = False) -> str:
    """Without its sign, as by one of printf's conversions. A negative precision stands for the usual one."""
    if conversion.isupper():
        return written(bits, type_name, conversion.lower(), precision, keeps_point).upper()
    if not floats.format_of(type_name).is_finite(bits):
        return "nan" if floats.is_nan(bits, type_name) else "inf"
    if conversion == "a":
        if precision >= 0 or keeps_point or type_name != "double":
            raise NotModelled("this hexadecimal form of a float")
        return re.sub(r"\.?0*p", "p", abs(floats.decode(bits, type_name)).hex())
    number, precision = magnitude(bits, type_name), 6 if precision < 0 else precision
    digits, exponent = scientific(number, max(precision - (conversion == "g"), 0))
    if conversion == "f":
        digits, exponent = f"{number:.{precision}f}", ""
    elif conversion == "g" and -4 <= (power := int(exponent[1:])) < max(precision, 1):
        digits, exponent = f"{number:.{max(precision, 1) - 1 - power}f}", ""
    if "." not in digits:
        digits += "." * keeps_point
    elif conversion == "g" and not keeps_point:
        digits = digits.rstrip("0").rstrip(".")
    return digits + exponent


def read_float(text: bytes, type_name: str) -> tuple[int, int, bool]:
    """The bits of the number that the text starts with, the length of its text, and whether it is out of range."""
    found, form = _FLOAT.match(text), floats.format_of(type_name)
    if found is None:
        return 0, 0, False
    sign = form.sign if found[1] == b"-" else 0
    if found[2] or found[3]:
        return sign | (form.infinity if found[2] else form.nan), found.end(), False
    is_decimal = found[4] is None
    whole, fraction, exponent = found.group(7, 8, 9) if is_decimal else found.group(4, 5, 6)
    power = max(-_GREATEST_POWER, min(int(exponent or 0), _GREATEST_POWER))
    digits, base = (10, 10) if is_decimal else (16, 2)
    number = Fraction(int(whole + fraction, digits), digits ** len(fraction)) * Fraction(base) ** power
    bits = floats.nearest(number, type_name)
    is_beyond = bits == form.infinity or (not bits >> form.stored and floats.as_fraction(bits, type_name) != number)
    return sign | bits, found.end(), is_beyond


def read_bounded(text: bytes, base: int, bits: int, is_signed: bool) -> tuple[int, int, bool]:
    """As `read_float`, for an integer. An unsigned one may be negated. One that is out of range gives the limit."""
    value, length = read_integer(text, base)
    size = value if is_signed else abs(value)
    limited = clamped(size, bits, is_signed)
    return (value, length, False) if limited == size else (limited, length, True)


def read_integer(text: bytes, base: int) -> tuple[int, int]:
    """The number that the text starts with, and the length of its text. With base 0, its prefix gives the base."""
    start = int(text[:1] in (b"+", b"-"))
    if base in (0, 16) and re.match(rb"(?i)0x[\da-f]", text[start:]):
        start, base = start + 2, 16
    base = base or (8 if text.startswith(b"0", start) else 10)
    digits = text[start:].removesuffix(text[start:].lstrip(_DIGITS[:base] + _DIGITS[:base].upper()))
    if not digits:
        return 0, 0
    return int(digits, base) * (-1 if text[:1] == b"-" else 1), start + len(digits)
