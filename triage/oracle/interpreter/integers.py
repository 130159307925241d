"""Integer arithmetic, comparisons and casts.

Each comes as a pair of functions: one for defined operands, which raises TypeError on others, and one for the rest.
"""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .data import POISON, UNDEF, Datum, from_parts, known, ones, parts, signed
from .halts import UndefinedBehaviour, UndefinedKind
from .snippets import function_of


class Operation(NamedTuple):
    exact: Callable[..., Datum]
    on_undefined: Callable[..., Datum]
    #: `exact` as an expression, if it was made from one.
    formula: str = ""

    def apply(self, *operands: Datum) -> Datum:
        try:
            return self.exact(*operands)
        except TypeError:
            return self.on_undefined(*operands)


def written(formula: str, count: int, on_undefined: Callable[..., Datum]) -> Operation:
    return Operation(function_of(formula, count), on_undefined, formula)


def spread(*operands: Datum) -> Datum:
    return POISON if POISON in operands else UNDEF


def signed_formula(operand: str, bits: int) -> str:
    half = 1 << (bits - 1)
    return f"(({operand} ^ {half:#x}) - {half:#x})"


def _fits_signed(formula: str, bits: int) -> str:
    half = 1 << (bits - 1)
    return f"-{half:#x} <= {formula} < {half:#x}"


def _unless_poison(formula: str, promises: list[str]) -> str:
    return f"{formula} if {' and '.join(promises)} else POISON" if promises else formula


def spreading(exact: Callable[..., Datum]) -> Operation:
    """An operation of whose result nothing is known once a bit of an operand is not."""
    return Operation(exact, spread)


def _on_parts(compute: Callable[[int, int, int, int], Datum]) -> Callable[[Datum, Datum], Datum]:
    """For two operands with undefined bits. `compute` gets the `parts` of each, unless one is poison."""
    return lambda left, right: POISON if POISON in (left, right) else compute(*parts(left), *parts(right))


_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_SYMBOLS |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _wrapping(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    full, half, symbol = ones(bits), 1 << (bits - 1), _SYMBOLS[opcode]
    plain = f"{{0}} {symbol} {{1}}"
    compute, promises = function_of(plain, 2), []
    if "nuw" in flags:
        promises.append(f"0 <= (whole := {plain}) <= {full:#x}")
    if "nsw" in flags:
        whole = f"{signed_formula('{0}', bits)} {symbol} {signed_formula('{1}', bits)}"
        promises.append(_fits_signed(f"(whole := {whole})", bits))
    formula = _unless_poison(f"({'whole' if promises else plain}) & {full:#x}", promises)
    if "nsw" in flags:  # most numbers are small and not negative
        small = f"{{0}} < {half:#x} and 0 <=" if opcode == "sub" else f"{half:#x} >"
        formula = f"whole if {small} (whole := {plain}) else {formula}"

    @_on_parts
    def on_undefined(left: int, left_unknown: int, right: int, right_unknown: int) -> Datum:
        unknown = left_unknown | right_unknown
        return from_parts(compute(left, right), unknown | -unknown, full)  # a carry only travels upwards

    return written(formula, 2, on_undefined)


def _bitwise(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    plain = f"{{0}} {_SYMBOLS[opcode]} {{1}}"
    compute = function_of(plain, 2)

    @_on_parts
    def on_undefined(left: int, left_unknown: int, right: int, right_unknown: int) -> Datum:
        unknown = left_unknown | right_unknown
        if opcode == "and":
            unknown &= (left | left_unknown) & (right | right_unknown)
        elif opcode == "or":
            unknown &= ~(left | right)
        return from_parts(compute(left, right), unknown, ones(bits))

    return written(f"POISON if {{0}} & {{1}} else {plain}" if "disjoint" in flags else plain, 2, on_undefined)


def _shift(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    full = ones(bits)

    shifted = signed_formula("{0}", bits) if opcode == "ashr" else "{0}"
    plain = f"({shifted} {'<<' if opcode == 'shl' else '>>'} {{1}}) & {full:#x}"
    move = function_of(plain, 2)

    promises = [f"{{1}} < {bits}"]
    if "exact" in flags:
        promises.append("not {0} & (1 << {1}) - 1")
    if "nuw" in flags:
        promises.append(f"{{0}} << {{1}} <= {full:#x}")
    if "nsw" in flags:
        promises.append(_fits_signed(signed_formula("{0}", bits) + " << {1}", bits))

    def on_undefined(value: Datum, count: Datum) -> Datum:
        if value is POISON or type(count) is not int:
            return POISON
        return from_parts(move(value.bits, count), move(value.unknown & full, count), full)

    return written(_unless_poison(plain, promises), 2, on_undefined)


def _division(opcode: str, bits: int, flags: frozenset[str]) -> Operation:
    is_plain, half = "exact" not in flags, 1 << (bits - 1)
    of_naturals = operator.floordiv if opcode.endswith("div") else operator.mod

    def exact(dividend: int, divisor: int) -> Datum:
        if 0 < divisor < half and dividend < half and is_plain:
            return of_naturals(dividend, divisor)
        if opcode[0] == "s":
            dividend, divisor = signed(dividend, bits), signed(divisor, bits)
        if divisor == 0 or (divisor == -1 and dividend == -half):
            raise UndefinedBehaviour(
                UndefinedKind.DIVISION, "divides by zero" if divisor == 0 else "overflows a division"
            )
        quotient = abs(dividend) // abs(divisor) * (-1 if (dividend < 0) != (divisor < 0) else 1)
        remainder = dividend - quotient * divisor
        if remainder and "exact" in flags:
            return POISON
        return (quotient if opcode.endswith("div") else remainder) & ones(bits)

    def on_undefined(dividend: Datum, divisor: Datum) -> Datum:
        known(divisor, "divides by")
        return spread(dividend)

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

    if predicate in ("eq", "ne"):  # `==` would take an undefined operand
        formula = f"{int(predicate == 'ne')} if {{0}} ^ {{1}} else {int(predicate == 'eq')}"
    else:
        left, right = (f"{operand} ^ {flip:#x}" if flip else operand for operand in ("{0}", "{1}"))
        formula = f"1 if {left} {_SYMBOLS[predicate[-2:]]} {right} else 0"
    if same_sign:
        formula = f"POISON if ({{0}} ^ {{1}}) >> {bits - 1} else {formula}"

    def extremes(defined: int, unknown: int) -> tuple[int, int]:
        return (defined ^ flip) & ~unknown, ((defined ^ flip) | unknown) & full

    @_on_parts
    def on_undefined(left: int, left_unknown: int, right: int, right_unknown: int) -> Datum:
        if predicate in ("eq", "ne"):
            differ = (left ^ right) & ~(left_unknown | right_unknown)
            return int(predicate == "ne") if differ else UNDEF
        answers = {
            holds(one, other) for one in extremes(left, left_unknown) for other in extremes(right, right_unknown)
        }
        return int(answers.pop()) if len(answers) == 1 else UNDEF

    return written(formula, 2, on_undefined)


@lru_cache(maxsize=512)
def resize(source: int, target: int, keeps_sign: bool = False, flags: frozenset[str] = frozenset()) -> Operation:
    """trunc, zext and sext, and the casts between integers and addresses."""
    full = ones(target)
    plain = f"{signed_formula('{0}', source) if keeps_sign else '{0}'} & {full:#x}"
    convert = function_of(plain, 1)
    meanings = {
        "nneg": f"not {{0}} >> {source - 1}",
        "nuw": f"{{0}} <= {full:#x}",
        "nsw": _fits_signed(signed_formula("{0}", source), target),
    }
    promises = [formula for flag, formula in meanings.items() if flag in flags]

    def on_undefined(value: Datum) -> Datum:
        if value is POISON:
            return POISON
        return from_parts(convert(value.bits), convert(value.unknown & ones(source)), full)

    return written(_unless_poison(plain, promises), 1, on_undefined)
