"""The libraries' objects in the program's memory, and calls from a model back into the program."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from splitter.ir.types import I64, IntType

from ..data import Datum, known, ones, signed
from ..halts import NotModelled
from ..memory import Allocation, Storage
from ..processor import Processor
from .model import Declined

WORD = 8
#: A number, bytes, the address of a symbol, or an address at an offset from one.
Word: TypeAlias = int | bytes | str | tuple[str, int]


class Static(NamedTuple):
    """An object that a library defines."""

    words: list[Word]
    is_constant: bool = True


def address_of(processor: Processor, name: str) -> int:
    return processor.program.address_of(f"@{name}")


def image(processor: Processor, words: Iterable[Word]) -> bytes:
    data = bytearray()
    for word in words:
        if isinstance(word, str):
            word = address_of(processor, word)
        elif isinstance(word, tuple):
            word = address_of(processor, word[0]) + word[1]
        data += word if isinstance(word, bytes) else (word & ones(8 * WORD)).to_bytes(WORD, "little")
    return bytes(data)


def is_made_up(allocation: Allocation | None) -> bool:
    """A frame never is, wherever it lies, since a local must be treated alike before and after it is moved there."""
    return allocation is not None and allocation.is_open_ended and not (allocation.is_frame or allocation.guests)


def call(processor: Processor, function: str | int, *arguments: Datum) -> Datum:
    """By its address, or by a name that the program may have defined, such as that of operator new."""
    callee = processor.callee_named(f"@{function}") if isinstance(function, str) else processor.callee_at(function)
    return processor.run(callee, list(arguments))


def number_from(result: Datum, bits: int = 64) -> int:
    if result is None:
        raise NotModelled("a call from the C++ library to unknown code")
    return signed(known(result, "gives a library function") & ones(bits), bits)


def new(processor: Processor, size: int) -> int:
    return number_from(call(processor, "_Znwm", size))


def delete(processor: Processor, address: Datum) -> None:
    call(processor, "_ZdlPv", address)


def lasting(processor: Processor, data: bytes) -> int:
    """A copy that is never freed."""
    allocation = processor.memory.allocate(Storage.RUNTIME, len(data), 16)
    allocation.put(0, data)
    return allocation.base


class Field:
    """A signed integer or a pointer of a `View`. Each access costs a step."""

    def __init__(self, offset: int, type_: IntType = I64) -> None:
        self._offset = offset
        self._type = type_

    def __get__(self, view: View, owner: type) -> int:
        view.processor.steps_left -= 1
        value = view.memory.load(view.address + self._offset, self._type)
        return signed(known(value, "hands the C++ library"), self._type.bits)

    def __set__(self, view: View, value: Datum) -> None:
        view.processor.steps_left -= 1
        view.memory.store(view.address + self._offset, value, self._type)


class View:
    """An object, laid out as the library's headers have it, since their inline functions work on the same bytes.
    One that unknown code has made up is left to the world."""

    table = Field(0)

    def __init__(self, processor: Processor, address: Datum) -> None:
        self.processor = processor
        self.memory = processor.memory
        self.address = known(address, "hands the C++ library")
        if is_made_up(self.memory.find(self.address)):
            raise Declined

    def fill(self, *words: Word, offset: int = 0) -> None:
        self.memory.write(self.address + offset, image(self.processor, words))

    def virtual(self, slot: int) -> int:
        return known(self.memory.load(View(self.processor, self.table).address + slot * WORD), "calls")

    def call_virtual(self, slot: int, *arguments: Datum) -> Datum:
        return call(self.processor, self.virtual(slot), self.address, *arguments)
