"""What attributes and metadata promise of a value that the oracle makes up, and so has to keep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from splitter.ir.instructions import Instruction
from splitter.ir.module import Module
from splitter.ir.reading.attributes import attribute_argument

from ..interpreter import floats
from ..interpreter.data import ones
from ..interpreter.promises.words import excluded_classes, is_in_spans, loaded, spans_in

_NEVER_NULL = ("nonnull", "dereferenceable(", "byval", "byref", "sret", "inalloca", "preallocated", "noalias", "swift")
#: A number of each class.
_SAMPLES = (1.0, -1.0, 0.0, -0.0, math.inf, -math.inf, math.nan)


@dataclass(frozen=True)
class Constraints:
    """`words` are attributes. Metadata is spelled as the attribute that means the same."""

    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, attributes: Sequence[str], instruction: Instruction | None, module: Module) -> "Constraints":
        return cls((*attributes, *(loaded(module, instruction) if instruction else ())))

    @property
    def may_be_null(self) -> bool:
        return not any(word.startswith(_NEVER_NULL) for word in self.words)

    @property
    def align(self) -> int:
        return max((int(attribute_argument([word], "align") or 1) for word in self.words), default=1)

    def integer(self, wanted: int, bits: int) -> int:
        """The wanted one if it lies in every range, and otherwise one that does."""
        full = ones(bits)
        ranges = [spans for word in self.words if (spans := spans_in([word], "range"))]
        inside = [
            low + step for spans in ranges for low, high in spans for step in (wanted % ((high - low) & full or 1), 0)
        ]
        fitting = (value for value in (wanted, *inside) if all(is_in_spans(value, spans, bits) for spans in ranges))
        return next(fitting, wanted) & full

    def number(self, wanted: float) -> float:
        """The wanted one unless `nofpclass` rules it out."""
        for number in (wanted, *_SAMPLES):
            kind = floats.classify(floats.encode(number, "double"), "double")
            if not any(kind & excluded_classes([word]) for word in self.words):
                return number
        return wanted


UNCONSTRAINED = Constraints()
NOT_NULL = Constraints(("nonnull",))
