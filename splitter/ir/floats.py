"""Floating-point literals. LLVM 23 brought new forms of them, and each has a classic one that every version reads.

f0x3F800000           the bits, in the type's own format
+inf  -qnan           with +nan(0x5) and +snan(0x5) for other payloads
0x1.8p+1              as in C
1.000000e-01          now rounded to the type; it used to be a double that the type had to hold exactly
"""

import re
from typing import NamedTuple

_HEX = "[0-9A-Fa-f]"
_DECIMAL = r"[-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?"
_AS_IN_C = rf"[-+]?0x{_HEX}+\.{_HEX}*[pP][-+]?[0-9]+"
LITERAL = rf"f0x{_HEX}+|[-+](?:inf|qnan|s?nan\(0x{_HEX}+\))|{_AS_IN_C}|0x[KLMHR]?{_HEX}+|{_DECIMAL}"

#: A numerator and a denominator. Importing `fractions` would slow the start of corosplit.
_Ratio = tuple[int, int]

_LONGEST = 4000
_LARGEST_EXPONENT = 20_000


class _Format(NamedTuple):
    """As IEEE 754 lays it out: the leading bit of the significand is not stored."""

    exponent_bits: int
    fraction_bits: int

    @property
    def infinity(self) -> int:
        return ((1 << self.exponent_bits) - 1) << self.fraction_bits

    @property
    def sign(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def least_exponent(self) -> int:
        return 2 - (1 << (self.exponent_bits - 1))

    def nearest(self, magnitude: _Ratio) -> int:
        """Its bits, with a tie going to the even one."""
        if not magnitude[0]:
            return 0
        exponent = magnitude[0].bit_length() - magnitude[1].bit_length()
        numerator, denominator = _scaled(magnitude, 2, -exponent)
        exponent = max(exponent - (numerator < denominator), self.least_exponent)
        numerator, denominator = _scaled(magnitude, 2, self.fraction_bits - exponent)
        significand, rest = divmod(numerator, denominator)
        significand += 2 * rest + significand % 2 > denominator
        return min(((exponent - self.least_exponent) << self.fraction_bits) + significand, self.infinity)

    def magnitude(self, bits: int) -> _Ratio:
        """Of a finite number without its sign."""
        steps = max((bits >> self.fraction_bits) - 1, 0)
        significand = bits - (steps << self.fraction_bits)
        return _scaled((significand, 1), 2, steps + self.least_exponent - self.fraction_bits)


def _scaled(ratio: _Ratio, base: int, exponent: int) -> _Ratio:
    return ratio[0] * base ** max(exponent, 0), ratio[1] * base ** max(-exponent, 0)


def _difference(first: _Ratio, second: _Ratio) -> _Ratio:
    return first[0] * second[1] - second[0] * first[1], first[1] * second[1]


_DOUBLE = _Format(11, 52)
_TWO_DOUBLES = _Format(11, 105)
_FORMATS = {
    "half": _Format(5, 10),
    "bfloat": _Format(8, 7),
    "float": _Format(8, 23),
    "double": _DOUBLE,
    "x86_fp80": _Format(15, 63),
    "fp128": _Format(15, 112),
    "ppc_fp128": _DOUBLE,  # each half
}
_DIGITS = {"half": 4, "bfloat": 4, "float": 8, "double": 16, "x86_fp80": 20, "fp128": 32, "ppc_fp128": 32}


def classic_literal(type_: str, literal: str) -> str | None:
    """A classic literal is returned as it is. None if the text is no literal, or names no value of the type."""
    if len(literal) > _LONGEST or not re.fullmatch(LITERAL, literal):
        return None
    if literal.startswith("f0x"):
        return _spelled(type_, int(literal[3:], 16)) if len(literal) == 3 + _DIGITS[type_] else None
    is_decimal = "." in literal and "x" not in literal
    if (literal.startswith("0x") and "." not in literal) or (is_decimal and _is_classic(type_, literal)):
        return literal
    bits = _bits(type_, literal.lstrip("+-"), literal[0] == "-")
    return None if bits is None else _spelled(type_, bits)


def _is_classic(type_: str, decimal: str) -> bool:
    if type_ == "double":
        return True
    value, format_ = abs(float(decimal)), _FORMATS[type_]
    if _DIGITS[type_] > 16 or value == float("inf"):
        return False
    bits = format_.nearest(value.as_integer_ratio())
    return bits < format_.infinity and not _difference(format_.magnitude(bits), value.as_integer_ratio())[0]


def _bits(type_: str, literal: str, is_negative: bool) -> int | None:
    """`literal` has no sign."""
    format_ = _FORMATS[type_]
    quiet = 1 << (format_.fraction_bits - 1)
    second_half = 0
    if "." not in literal:
        payload = int(literal[literal.index("(") + 1 : -1], 16) % quiet if "(" in literal else 0
        if literal.startswith("snan"):
            bits = format_.infinity | (payload or quiet >> 1)
        else:
            bits = format_.infinity | (0 if literal == "inf" else quiet | payload)
    else:
        magnitude = _magnitude(literal)
        if magnitude is None:
            return None
        if type_ == "ppc_fp128":
            magnitude = _TWO_DOUBLES.magnitude(_TWO_DOUBLES.nearest(magnitude))
        bits = format_.nearest(magnitude)
        if bits == format_.infinity or (magnitude[0] and not bits):
            return None
        rest, denominator = _difference(magnitude, format_.magnitude(bits))
        if type_ == "ppc_fp128" and rest:
            second_half = format_.nearest((abs(rest), denominator)) | format_.sign * ((rest < 0) != is_negative)
    bits |= format_.sign * is_negative
    if type_ == "x86_fp80":  # it stores the leading bit
        head, fraction = divmod(bits, 1 << 63)
        return head << 64 | bool(head & 0x7FFF) << 63 | fraction
    return second_half << 64 | bits


def _magnitude(literal: str) -> _Ratio | None:
    is_hexadecimal = literal.startswith("0x")
    digits, _, exponent = literal.lower().partition("p" if is_hexadecimal else "e")
    if abs(int(exponent or 0)) > _LARGEST_EXPONENT:
        return None
    whole, _, fraction = digits.partition(".")
    radix, base = (16, 2) if is_hexadecimal else (10, 10)
    return _scaled((int(whole + fraction, radix), radix ** len(fraction)), base, int(exponent or 0))


def _spelled(type_: str, bits: int) -> str:
    if type_ == "float":  # it is written as the double of the same value
        single = _FORMATS[type_]
        is_negative, bits = divmod(bits, single.sign)
        if bits < single.infinity:
            bits = _DOUBLE.nearest(single.magnitude(bits))
        else:
            bits = _DOUBLE.infinity | (bits - single.infinity) << (_DOUBLE.fraction_bits - single.fraction_bits)
        return f"0x{bits | _DOUBLE.sign * is_negative:016X}"
    if _DIGITS[type_] == 32:  # the low word comes first
        high, low = divmod(bits, 1 << 64)
        bits = low << 64 | high
    letter = {"half": "H", "bfloat": "R", "double": "", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}[type_]
    return f"0x{letter}{bits:0{_DIGITS[type_]}X}"
