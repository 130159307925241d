"""Made-up values, and the objects that made-up pointers lead to. Both modules see these at the same addresses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from splitter.ir.types import FloatType, IntType, PointerType, Type, member_type
from splitter.ir.values import Value

from ..interpreter import floats
from ..interpreter.addresses import OUTSIDE_STRIDE, PAGE, AddressSpace
from ..interpreter.data import UNDEF, Datum
from ..interpreter.halts import NotModelled
from ..interpreter.memory import BLANK, Allocation, Memory, Storage
from ..interpreter.operations import count_of
from .constraints import UNCONSTRAINED, Constraints

#: A made-up pointer leads this far into its object, since code reads before a vtable's address.
LEAD = 512


@dataclass(frozen=True)
class Draw:
    """One scalar that was made up. `origin` is the parameter, call or load that it was made for, if any."""

    value: int
    type: Type
    origin: Value | None


@dataclass(frozen=True)
class Choice:
    """What a draw, known by its number, is to give: a number, 0 for a null pointer, or the text to point at."""

    draw: int
    value: float | bytes


@dataclass(frozen=True)
class _Extent:
    base: int
    #: None if it is as large as the program takes it to be.
    size: int | None
    #: How many leading bytes of one that has a size were written by its owner. The rest are undefined.
    filled: int = 0


class Outside:
    """The contents of an object are chosen when the input first reads them, to suit the type that it reads.

    `hints` are integers that the code compares with. A bold world also makes up null pointers.
    """

    def __init__(
        self, space: AddressSpace, seed: int, is_bold: bool, hints: Sequence[int], choices: Sequence[Choice]
    ) -> None:
        self.space = space
        self.random = Random(seed)
        self.is_bold = is_bold
        #: What has been chosen so far, by the base of the object and the offset.
        self.contents: dict[int, list[tuple[int, bytes]]] = {}
        self.draws: list[Draw] = []
        self._choices = {choice.draw: choice.value for choice in choices}
        self._hints = hints
        self._extents: list[_Extent] = []
        self._answers: dict[tuple[object, ...], Datum] = {}

    def new_object(self, size: int | None = None, align: int = 256, filled: int = 0) -> int:
        start = self.space.outside.start + len(self._extents) * OUTSIDE_STRIDE
        extent = _Extent(start if size is None else start + align, size, filled)
        strides = 1 if size is None else (align + size + PAGE) // OUTSIDE_STRIDE + 1
        if start + strides * OUTSIDE_STRIDE > self.space.outside.stop:
            raise NotModelled("a run that takes this many objects from unknown code")
        self._extents += [extent] * strides
        return start + max(LEAD, align) if size is None else extent.base

    def make(self, memory: Memory, address: int, has_blanks: bool) -> None:
        """Puts the object at this address, if there is one, into a run's memory."""
        index = (address - self.space.outside.start) // OUTSIDE_STRIDE
        if index >= len(self._extents) or memory.pages.get(self._extents[index].base // PAGE):
            return
        extent = self._extents[index]
        allocation = Allocation(Storage.OUTSIDE, extent.base, extent.size or 0, 1)
        if extent.size is None:
            self.adopt(memory, allocation, has_blanks)
            return
        memory.map(allocation, extent.size)
        if memory.junk is not None:
            memory.forget(allocation)
        allocation.data[: extent.filled] = bytes([BLANK]) * extent.filled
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

    def answer(self, question: tuple[object, ...], type_: Type, constraints: Constraints) -> Datum:
        """Of a function without side effects: the same whenever, and however often, it is asked."""
        if question not in self._answers:
            self._answers[question] = self.invent(type_, constraints)
        return self._answers[question]

    def invent(self, type_: Type, constraints: Constraints = UNCONSTRAINED, origin: Value | None = None) -> Datum:
        chosen = self._choices.get(len(self.draws))
        is_number = chosen is not None and not isinstance(chosen, bytes)
        wanted = chosen if isinstance(chosen, int | float) else 0
        if isinstance(type_, IntType):
            usual = self._integer(type_.bits)
            value = constraints.integer(int(wanted) if is_number and abs(wanted) < math.inf else usual, type_.bits)
        elif isinstance(type_, PointerType):
            value = self._pointer(constraints, chosen)
        elif isinstance(type_, FloatType):
            number = self.random.randrange(1, 64) / 4
            number = constraints.number(float(wanted) if is_number else number)
            value = floats.encode(number, type_.text) if type_.bits <= 64 else 0
        elif member_type(type_, 0) is None:
            return () if type_.text in ("{}", "<{}>") else UNDEF
        else:
            members = [member_type(type_, index) or type_ for index in range(count_of(type_))]
            return tuple(self.invent(member, constraints) for member in members)
        self.draws.append(Draw(value, type_, origin))
        return value

    def _pointer(self, constraints: Constraints, chosen: float | bytes | None) -> int:
        is_null = self.is_bold and self.random.random() < 0.15
        if constraints.may_be_null and (is_null if chosen is None else chosen == 0):
            return 0
        if constraints.align > OUTSIDE_STRIDE // 2:
            raise NotModelled(f"a pointer from unknown code that is aligned to {constraints.align}")
        address = self.new_object(align=constraints.align)
        if isinstance(chosen, bytes):
            self.contents[self._extents[-1].base] = [(address - self._extents[-1].base, chosen)]
        return address

    def _integer(self, bits: int) -> int:
        choice = self.random.random()
        if bits <= 8 and not (self.is_bold and choice < 0.3):
            return self.random.randrange(2)  # it may well be a bool
        if self._hints and choice < 0.3:
            return self.random.choice(self._hints) + self.random.choice((0, 0, 1, -1))
        return self.random.randrange(4) if choice < 0.55 else self.random.randrange(2, 24)
