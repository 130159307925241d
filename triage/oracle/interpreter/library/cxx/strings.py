"""std::string, as far as other models need it. From C++20 on, nearly all of its own members are in the module."""

from __future__ import annotations

from ...data import Datum, known
from ...processor import Processor
from ..model import Model
from ..objects import Field, View, delete, new
from ..rtti import CHAR_AND_ALLOCATOR
from .classes import member

STRING = f"NSt7__cxx1112basic_string{CHAR_AND_ALLOCATOR}E"
_LOCAL, _LOCAL_CAPACITY = 16, 15


class String(View):
    data = Field(0)
    size = Field(8)
    _allocated = Field(_LOCAL)

    @classmethod
    def construct(cls, processor: Processor, address: Datum, text: bytes = b"") -> String:
        string = cls(processor, address)
        string.data = string.address + _LOCAL
        if len(text) > _LOCAL_CAPACITY:
            string.adopt(len(text))
        string.assign(text)
        return string

    @property
    def is_local(self) -> bool:
        return self.data == self.address + _LOCAL

    @property
    def capacity(self) -> int:
        return _LOCAL_CAPACITY if self.is_local else self._allocated

    @property
    def text(self) -> bytes:
        return self.memory.defined_bytes(self.data, self.size)

    def adopt(self, capacity: int) -> None:
        """Gives it new room, and loses its text."""
        room = new(self.processor, capacity + 1)
        self.destroy()
        self.data, self._allocated = room, capacity

    def assign(self, text: bytes) -> None:
        if len(text) > self.capacity:
            self.adopt(max(len(text), 2 * self.capacity))
        self.memory.write(self.data, text + b"\0")
        self.size = len(text)
        self.processor.charge(len(text))

    def move_to(self, address: Datum) -> None:
        """Constructs another string, which takes over the text."""
        if self.is_local:
            String.construct(self.processor, address, self.text)
        else:
            View(self.processor, address).fill(self.data, self.size, self._allocated)
        String.construct(self.processor, self.address)

    def destroy(self) -> None:
        if not self.is_local:
            delete(self.processor, self.data)


def _replace_overlapping(
    processor: Processor, string: Datum, place: Datum, removed: Datum, source: Datum, added: Datum, following: Datum
) -> None:
    inserted = processor.memory.read(source, known(added, "takes for a length"))
    processor.memory.copy(place + added, place + removed, known(following, "takes for a length"))
    processor.memory.write(place, *inserted)


MODELS: dict[str, Model] = {
    member(STRING, "15_M_replace_coldEPcmPKcmm"): _replace_overlapping,
    "_ZNSaIcE8allocateEm": lambda processor, allocator, size: new(processor, size),
    "_ZNSaIcE10deallocateEPcm": lambda processor, allocator, address, size: delete(processor, address),
}
