"""Made-up values, and the objects that made-up pointers lead to. Both modules see these at the same addresses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from splitter.ir.reading.attributes import attribute_argument
from splitter.ir.types import FloatType, IntType, PointerType, Type, member_type

from ..interpreter import floats
from ..interpreter.addresses import OUTSIDE_STRIDE, PAGE, AddressSpace
from ..interpreter.data import UNDEF, Datum, ones
from ..interpreter.halts import NotModelled
from ..interpreter.memory import BLANK, Allocation, Memory, Storage
from ..interpreter.operations import count_of

#: A made-up pointer leads this far into its object, since code reads before a vtable's address.
LEAD = 512
_NEVER_NULL = ("nonnull", "dereferenceable(", "byval", "sret", "inalloca", "noalias", "swift")


@dataclass(frozen=True)
class _Shape:
    base: int
    #: None if it is as large as the program takes it to be.
    size: int | None
    #: How many leading bytes of one that has a size were written by its owner. The rest are undefined.
    filled: int = 0


class Outside:
    """The contents of an object are chosen when the input first reads them, to suit the type that it reads.

    `hints` are integers that the code compares with. A bold world also makes up null pointers.
    """

    def __init__(self, space: AddressSpace, seed: int, is_bold: bool, hints: Sequence[int]) -> None:
        self.space = space
        self.random = Random(seed)
        self.is_bold = is_bold
        #: What has been chosen so far, by the base of the object and the offset.
        self.contents: dict[int, list[tuple[int, bytes]]] = {}
        self._hints = hints
        self._shapes: list[_Shape] = []
        self._answers: dict[tuple[object, ...], Datum] = {}

    def new_object(self, size: int | None = None, align: int = 256, filled: int = 0) -> int:
        start = self.space.outside.start + len(self._shapes) * OUTSIDE_STRIDE
        shape = _Shape(start if size is None else start + align, size, filled)
        strides = 1 if size is None else (align + size + PAGE) // OUTSIDE_STRIDE + 1
        if start + strides * OUTSIDE_STRIDE > self.space.outside.stop:
            raise NotModelled("a run that takes this many objects from unknown code")
        self._shapes += [shape] * strides
        return start + LEAD if size is None else shape.base

    def make(self, memory: Memory, address: int, has_blanks: bool) -> None:
        """Puts the object at this address, if there is one, into a run's memory."""
        index = (address - self.space.outside.start) // OUTSIDE_STRIDE
        if index >= len(self._shapes) or memory.pages.get(self._shapes[index].base // PAGE):
            return
        shape = self._shapes[index]
        allocation = Allocation(Storage.OUTSIDE, shape.base, shape.size or 0, 1)
        if shape.size is None:
            self.adopt(memory, allocation, has_blanks)
            return
        memory.map(allocation, shape.size)
        if memory.junk is not None:
            memory.forget(allocation)
        allocation.data[: shape.filled] = bytes([BLANK]) * shape.filled
        self._fill(memory, allocation, has_blanks)

    def adopt(self, memory: Memory, allocation: Allocation, has_blanks: bool) -> None:
        """Makes an empty allocation stand for an object whose size is not known."""
        allocation.is_open_ended = True
        memory.map(allocation, OUTSIDE_STRIDE - 1)
        self._fill(memory, allocation, has_blanks)

    def _fill(self, memory: Memory, allocation: Allocation, has_blanks: bool) -> None:
        allocation.has_blanks = has_blanks
        for offset, data in self.contents.get(allocation.base, ()):
            memory.write(allocation.base + offset, data)

    def answer(self, question: tuple[object, ...], type_: Type, attributes: Sequence[str]) -> Datum:
        """Of a function without side effects: the same whenever, and however often, it is asked."""
        if question not in self._answers:
            self._answers[question] = self.invent(type_, attributes)
        return self._answers[question]

    def invent(self, type_: Type, attributes: Sequence[str] = ()) -> Datum:
        if isinstance(type_, IntType):
            return self._integer(type_.bits, attribute_argument(attributes, "range"))
        if isinstance(type_, PointerType):
            may_be_null = self.is_bold and not any(attribute.startswith(_NEVER_NULL) for attribute in attributes)
            return 0 if may_be_null and self.random.random() < 0.15 else self.new_object()
        if isinstance(type_, FloatType):
            return floats.encode(self.random.randrange(1, 64) / 4, type_.text) if type_.bits <= 64 else 0
        if member_type(type_, 0) is None:
            return () if type_.text in ("{}", "<{}>") else UNDEF
        return tuple(self.invent(member_type(type_, index) or type_) for index in range(count_of(type_)))

    def _integer(self, bits: int, allowed: str | None) -> int:
        choice = self.random.random()
        if bits <= 8 and not (self.is_bold and choice < 0.3):
            value = self.random.randrange(2)  # it may well be a bool
        elif self._hints and choice < 0.3:
            value = self.random.choice(self._hints) + self.random.choice((0, 0, 1, -1))
        else:
            value = self.random.randrange(4) if choice < 0.55 else self.random.randrange(2, 24)
        if allowed and (bounds := re.findall(r"(?<![\w])-?\d+", allowed)):
            low, high = int(bounds[0]), int(bounds[-1])
            value = value if (value - low) & ones(bits) < (high - low) & ones(bits) else low
        return value & ones(bits)
