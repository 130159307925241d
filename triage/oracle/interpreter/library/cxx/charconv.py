"""std::to_chars and std::from_chars for floats, on which std::format rests."""

import re

from splitter.ir.types import IntType

from ... import floats
from ...data import Datum, known
from ...halts import NotModelled
from ...processor import Processor
from .. import decimals
from ..model import EINVAL, EOVERFLOW, ERANGE, Model
from ..objects import number_from

_PLAIN, _SCIENTIFIC, _FIXED, _GENERAL = range(4)
_CONVERSIONS = {_SCIENTIFIC: "e", _FIXED: "f", _GENERAL: "g"}


def _briefly(bits: int, type_name: str, style: int) -> str:
    number = decimals.shortest(bits, type_name)
    scientific = "".join(decimals.scientific(number, len(number.as_tuple().digits) - 1))
    fixed = f"{number:f}"
    if style == _PLAIN:
        is_fixed = len(fixed) <= len(scientific)
    else:
        is_fixed = style == _FIXED or (style == _GENERAL and -4 <= number.adjusted() < 6)
    if not is_fixed:
        return scientific
    return fixed if "." in fixed else decimals.written(bits, type_name, "f", 0)


def _writer(code: str) -> Model:
    def write(
        processor: Processor, start: Datum, end: Datum, value: Datum, style: Datum = _PLAIN, precision: Datum = None
    ) -> Datum:
        bits, type_name = known(value, "prints"), decimals.float_type(processor, code)
        if style > _GENERAL:
            raise NotModelled("this hexadecimal form of a float")
        if precision is None and floats.format_of(type_name).is_finite(bits):
            text = _briefly(bits, type_name, style)
        else:
            text = decimals.written(bits, type_name, _CONVERSIONS.get(style, "g"), number_from(precision or 0, 32))
        text = decimals.sign_of(bits, type_name) + text
        if len(text) > end - start:
            return end, EOVERFLOW
        processor.memory.write(start, text.encode())
        return start + len(text), 0

    return write


def _reader(code: str) -> Model:
    def read(processor: Processor, start: Datum, end: Datum, place: Datum, style: Datum) -> Datum:
        if style != _GENERAL:
            raise NotModelled("from_chars with a format")
        text, type_name = processor.memory.defined_bytes(start, end - start), decimals.float_type(processor, code)
        bits, length, is_beyond = decimals.read_float(re.split(b"[xX]|^[+]", text)[0], type_name)
        form = floats.format_of(type_name)
        if not length or (is_beyond and bits & ~form.sign in (0, form.infinity)):
            return start + length, ERANGE if length else EINVAL
        processor.memory.store(place, bits, IntType(form.sign.bit_length()))
        return start + length, 0

    return read


MODELS: dict[str, Model] = {
    **{
        f"_ZSt8to_charsPcS_{code}{rest}": _writer(code)
        for code in "fde"
        for rest in ("", "St12chars_format", "St12chars_formati")
    },
    **{f"_ZSt10from_charsPKcS0_R{code}St12chars_format": _reader(code) for code in "fde"},
}
