"""What attributes and metadata promise of a value that the oracle makes up, and so has to keep."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from splitter.ir.instructions import Instruction
from splitter.ir.metadata import node_text
from splitter.ir.module import Module

from ..interpreter.data import ones

_NEVER_NULL = ("nonnull", "dereferenceable(", "byval", "byref", "sret", "inalloca", "preallocated", "noalias", "swift")
_ATTACHMENT = re.compile(r"!(range|nonnull|align|dereferenceable|nofpclass)\s+(!\d+|!\{[^}]*\})")
_NUMBER = re.compile(r"(?<!\w)-?\d+")
#: A number of each class, with the words that rule it out and its bit in the class mask.
_FLOAT_CLASSES = (
    (1.0, {"pnorm", "norm"}, 0x100),
    (-1.0, {"nnorm", "norm"}, 0x8),
    (0.0, {"pzero", "zero"}, 0x40),
    (-0.0, {"nzero", "zero"}, 0x20),
    (math.inf, {"pinf", "inf"}, 0x200),
    (-math.inf, {"ninf", "inf"}, 0x4),
    (math.nan, {"qnan", "nan"}, 0x2),
)


@dataclass(frozen=True)
class Constraints:
    """`words` are attributes. Metadata is spelled as the attribute that means the same."""

    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, attributes: Sequence[str], instruction: Instruction | None, module: Module) -> "Constraints":
        attached = _ATTACHMENT.findall(instruction.attachments) if instruction else []
        return cls((*attributes, *[f"{name}({node_text(module, node)})" for name, node in attached]))

    def _numbers(self, name: str) -> list[list[int]]:
        return [
            list(map(int, _NUMBER.findall(word))) for word in self.words if word.startswith((f"{name}(", f"{name} "))
        ]

    @property
    def may_be_null(self) -> bool:
        return not any(word.startswith(_NEVER_NULL) for word in self.words)

    @property
    def align(self) -> int:
        return max((align for numbers in self._numbers("align") for align in numbers), default=1)

    def integer(self, wanted: int, bits: int) -> int:
        """The wanted one if it lies in every range, and otherwise one that does."""
        full = ones(bits)
        unions = [
            [(low, (high - low) & full) for low, high in zip(bounds[::2], bounds[1::2], strict=False)]
            for bounds in self._numbers("range")
        ]
        inside = [low + step for spans in unions for low, length in spans for step in (wanted % (length or 1), 0)]
        for value in (wanted, *inside):
            if all(any((value - low) & full < length for low, length in spans) for spans in unions):
                return value & full
        return wanted & full

    def number(self, wanted: float) -> float:
        """The wanted one unless `nofpclass` rules it out."""
        banned = {name for word in self.words if word.startswith("nofpclass") for name in re.findall(r"\w+", word)}
        masks = [int(name) for name in banned if name.isdigit()]
        allowed = [
            number
            for number, names, bit in _FLOAT_CLASSES
            if not names & banned and not any(bit & mask for mask in masks)
        ]
        sample = math.copysign(1.0, wanted) if wanted and math.isfinite(wanted) else wanted
        return wanted if repr(sample) in map(repr, allowed) or not allowed else allowed[0]


UNCONSTRAINED = Constraints()
NOT_NULL = Constraints(("nonnull",))
