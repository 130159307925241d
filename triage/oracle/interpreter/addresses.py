"""Where things lie. No address is used twice in a run, so an address alone says which object it came from.

Symbols and the objects of the outside world have the same address in both modules. Locals and the heap are
private: each run has a region of its own for them.
"""

import re
from enum import Enum

from splitter.ir.layout import DataLayout
from splitter.ir.module import Module

from .halts import NotModelled

PAGE_BITS = 12
PAGE = 1 << PAGE_BITS
MOST_BYTES = 128 << 20
#: The room for one object of the outside world, whose size nobody knows.
OUTSIDE_STRIDE = 16 * PAGE


class Placement(Enum):
    """How private objects are placed. A program that behaves differently under these depends on its addresses."""

    #: Upwards, each object aligned no better than it asks for.
    INPUT = 0
    OUTPUT = 1
    #: Downwards, and aligned to a page.
    REVERSED = 2
    SHIFTED = 3
    #: These break the promised alignment, to learn whether a behaviour depends on it.
    MISALIGNED_BYVAL = 4
    MISALIGNED_LOCALS = 5


class AddressSpace:
    """Shared by the two modules under comparison."""

    def __init__(self, layout: DataLayout, module: Module) -> None:
        # Every address has to fit each kind of pointer that the module uses. x86 has narrow ones that few do.
        used = {int(space) for space in re.findall(r"addrspace\((\d+)\)", module.text())}
        narrowest = min(map(layout.pointer_bits, used | {0, layout.stack_address_space}))
        if narrowest < 32:
            raise NotModelled(f"a target with {narrowest}-bit pointers")
        # On wide targets addresses are far from any integer that a program is likely to compute.
        origin, self._span = (0x5A3C_0000_0000, 1 << 36) if narrowest >= 64 else (0, 0x3000_0000)
        self.outside = range(origin + 0x3000_0000, origin + 0x4000_0000)
        self.private = range(self.outside.stop, self.outside.stop + 3 * self._span)
        self._next_symbol = origin + 0x1000_0000
        self.everything = range(self._next_symbol, self.private.stop)
        self._symbols: dict[str, int] = {}
        self._names: dict[int, str] = {}

    def region(self, placement: Placement) -> range:
        start = self.private.start + min(placement.value, 2) * self._span
        return range(start + (0x123 * PAGE if placement is Placement.SHIFTED else 0), start + self._span)

    def known_address(self, name: str) -> int | None:
        return self._symbols.get(name)

    def add_symbol(self, name: str, size: int) -> int:
        address, pages = self._next_symbol, size // PAGE + 1
        self._next_symbol += (pages + 1) * PAGE
        if self._next_symbol > self.outside.start:
            raise NotModelled("a module with this much static data")
        self._symbols[name] = address
        first = address >> PAGE_BITS
        self._names.update(dict.fromkeys(range(first, first + pages), name))
        return address

    def symbol_at(self, address: int) -> str | None:
        return self._names.get(address >> PAGE_BITS)
