"""What LLVM leaves open about floating point: the bits of a NaN, the zero that min and max pick, and all that
fast-math flags and a function's denormal mode allow."""

from splitter.ir.instructions import Instruction
from splitter.ir.types import FloatType, Type, VectorType

from . import floats
from .code import Code
from .data import POISON, Datum
from .floats import FloatClass
from .integers import Operation, spreading
from .operations import lane_by_lane, scalar

FAST_MATH = frozenset({"fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"})
#: These only move or change the sign bit, so a NaN comes through as it is.
_BITWISE = ("fneg", "fabs", "copysign", "select", "phi")
_EITHER_ZERO = ("minnum", "maxnum")
_FUSION = "whether llvm.fmuladd rounds once or twice"


def with_freedoms(code: Code, instruction: Instruction, operation: Operation, source: Type) -> Operation:
    """`operation` is that of one lane, and its first operand is of the type `source`."""
    result = scalar(instruction.type)
    if result.text not in floats.FORMATS and source.text not in floats.FORMATS:
        return operation
    rules = _Rules(code, instruction, source, result)
    exact = operation.exact
    if rules.is_always_free:
        return Operation(lambda *operands: rules.apply(exact, operands), operation.on_undefined)
    if not isinstance(result, FloatType) or rules.name in _BITWISE:
        return operation
    form = floats.format_of(result.text)
    infinity, magnitude, usual_nan = form.infinity, form.sign - 1, form.nan

    def minding_nan(*operands: int) -> Datum:
        value = exact(*operands)
        return value if value & magnitude <= infinity else rules.some_nan(value, operands)

    def minding_nan_of_two(left: int, right: int) -> Datum:
        value = exact(left, right)
        return value if value != usual_nan else rules.some_nan(value, (left, right))

    def minding_fusion(left: int, right: int, addend: int) -> Datum:
        if not code.processor.freedoms.is_settled(_FUSION):
            return rules.apply(exact, (left, right, addend))
        value = exact(left, right, addend)
        return value if value != usual_nan else rules.some_nan(value, (left, right, addend))

    if rules.name in floats.BASIC:
        return spreading(minding_nan_of_two)
    return spreading(minding_fusion if rules.name == "fmuladd" else minding_nan)


def whole_with_freedoms(code: Code, instruction: Instruction, operation: Operation, source: Type) -> Operation:
    """The same for the instruction's own type. A vector's lanes are taken together where none meets a freedom."""
    type_, name = instruction.type, instruction.intrinsic or instruction.opcode
    by_lanes = lane_by_lane(with_freedoms(code, instruction, operation, source), type_)
    together = floats.on_all_lanes(name, source.text, type_.count) if isinstance(type_, VectorType) else None
    if together is None or _Rules(code, instruction, source, scalar(type_)).is_always_free:
        return by_lanes

    def exact(*operands: Datum) -> Datum:
        is_plain = name != "fmuladd" or code.processor.freedoms.is_settled(_FUSION)
        return (is_plain and together(*operands)) or by_lanes.exact(*operands)

    return by_lanes._replace(exact=exact)


class _Rules:
    def __init__(self, code: Code, instruction: Instruction, source: Type, result: Type) -> None:
        flags = FAST_MATH if "fast" in instruction.form.flags else instruction.form.flags
        self.name = instruction.intrinsic or instruction.opcode
        self._processor, self._source, self._result = code.processor, source.text, result.text
        self._excluded = FloatClass.NAN * ("nnan" in flags) | FloatClass.INFINITE * ("ninf" in flags)
        self._ignores_zero_sign = "nsz" in flags
        is_loose = not flags.isdisjoint(("reassoc", "arcp", "contract", "afn")) or "!fpmath" in instruction.attachments
        self._is_approximate = is_loose and self.name not in _BITWISE
        self._may_flush = code.flushes_denormals and self.name not in _BITWISE
        self.is_always_free = self.name in _EITHER_ZERO or is_loose or self._may_flush or bool(flags & FAST_MATH)

    def _choose(self, freedom: str, usual: int, *others: int) -> int:
        return int(self._processor.freedoms.choose(freedom, usual, *others))

    def apply(self, exact: floats.Exact, operands: tuple[int, ...]) -> Datum:
        if self._source in floats.FORMATS:
            if any(floats.classify(operand, self._source) & self._excluded for operand in operands):
                return POISON
            operands = tuple(self._loosened(operand, self._source) for operand in operands)
        value = exact(*operands)
        if self._result not in floats.FORMATS:
            return value
        if floats.classify(value, self._result) & self._excluded:
            return POISON
        if self.name in _EITHER_ZERO:
            value = self._either_operand(value, *operands)
        elif self.name == "fmuladd" and (fused := floats.exactly("fma", self._result)(*operands)) != value:
            value = self._choose(_FUSION, value, fused)
        if floats.is_nan(value, self._result):
            return value if self.name in _BITWISE else self.some_nan(value, operands)
        return self._loosened(self._approximated(value) if self._is_approximate else value, self._result)

    def _loosened(self, value: int, type_name: str) -> int:
        kind, sign = floats.classify(value, type_name), floats.format_of(type_name).sign
        if self._may_flush and kind & FloatClass.SUBNORMAL:
            return self._choose("whether a denormal number is flushed to zero", value, value & sign, 0)
        if self._ignores_zero_sign and kind & FloatClass.ZERO:
            return self._choose("the sign of a zero under the flag nsz", value, 0, sign)
        return value

    def _either_operand(self, value: int, left: int, right: int) -> int:
        kinds = floats.classify(left, self._source) | floats.classify(right, self._source)
        if kinds == FloatClass.ZERO:
            return self._choose("which zero a minimum or maximum picks", value, value ^ left ^ right)
        if kinds & FloatClass.SIGNALING_NAN:
            return self._choose(
                "what a minimum or maximum makes of a signaling NaN", value, floats.format_of(self._result).nan
            )
        return value

    def _approximated(self, value: int) -> int:
        """Another order of the sums can move a result by any amount, so some of the others are far off."""
        number, form = floats.decode(value, self._result), floats.format_of(self._result)
        near = (value + 1, value - 1) if 0 < value & ~form.sign < form.infinity else (1, 1)
        far = [floats.encode(other, self._result) for other in (2 * number + 1, -2 * number - 1, 0.0)]
        return self._choose("rounding that fast-math flags leave open", value, *near, *far)

    def some_nan(self, value: int, operands: tuple[int, ...]) -> int:
        """Its sign is free, and its payload may be that of an operand, quieted or not."""
        sign, inherited = floats.format_of(self._result).sign, value
        for operand in operands:
            if floats.is_nan(operand, self._source):
                inherited = floats.converted_nan(operand, self._source, self._result)
        return self._choose("the sign or payload of a NaN", value, value ^ sign, inherited, inherited | value)
