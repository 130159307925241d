"""A frame's slots, read from how the code uses them, and from the frame's type where it has one."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.layout import align_up
from splitter.ir.module import Module
from splitter.ir.names import NAME, canonical
from splitter.ir.types import I8, PTR, ArrayType, StructType, Type

from .addresses import Addresses
from .names import HEADER, INDEX, INDEX_ADDRESS, value_behind

_POINTER_USE = re.compile(
    rf"ptr(toint ptr)? (?:[a-z_ ]*align (\d{{1,10}}) )?[\w() ]*(%{NAME})(?:, align (\d{{1,10}}))?"
)
_TYPED_USE = re.compile(
    rf"(?<![\w.%])(?:load|store|getelementptr) (?:(?:volatile|atomic|inbounds|nus?w) )*([^\n]*?), ptr (%{NAME})"
    rf"|(?:sret|byval)\(([^()\n]*)\)[^,%\n]* (%{NAME})"
)
_ALLOCA = re.compile(rf"(%{NAME}) = alloca (.*), align (\d{{1,10}})")
_DISPATCH = re.compile(rf"(%{NAME}) = load i\d+, ptr (%{NAME}),.*\s+switch i\d+ \1,")


@dataclass(frozen=True)
class Slot:
    """A field of a frame. `values` are those that share it, as far as the output names them.

    If nothing tells its type, that is empty, and the slot is taken to reach up to the next one.
    """

    field: int
    offset: int
    size: int
    align: int
    type: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Frame:
    """Bytes that lie in no slot are padding. `line` is that of the frame's type, or 0 if it has none."""

    size: int
    align: int
    slots: tuple[Slot, ...]
    line: int

    @property
    def padding(self) -> int:
        return max(self.size - sum(slot.size for slot in self.slots), 0)


class FrameLayout:
    """A frame as one output has it. Dictionaries are by the number of the field, but for `at_offset`.

    `stated` is the size and alignment that the clones of the switch ABI give for their argument. Other frames lie in
    memory that is the caller's, and show both only in how they are used.
    """

    def __init__(
        self, module: Module, addresses: Mapping[Function, Addresses], has_header: bool, stated: tuple[int, int] | None
    ) -> None:
        self._module = module
        self._addresses = addresses
        self._has_header = has_header
        self._names: dict[int, dict[str, None]] = {}
        self._realigned: set[int] = set()  # their address is rounded up at run time, into the padding that follows
        self.slots: dict[int, Slot] = {}
        self.at_offset: dict[int, Slot] = {}
        #: The most that anything asks of each slot.
        self.wanted_alignment: dict[int, int] = defaultdict(int)
        for function, (_, fields) in addresses.items():
            self._read_uses(function, fields)
        self.index_field = self._index_field() if has_header else None
        self.size, self.align = stated or (0, max([1, *self.wanted_alignment.values()]))

    def guaranteed_alignment(self, offset: int) -> int:
        return min(offset & -offset or self.align, self.align)

    def _read_uses(self, function: Function, fields: dict[str, int]) -> None:
        for ref, number in fields.items():
            self._names.setdefault(number, {})[value_behind(ref)] = None
        for to_integer, promised, ref, accessed in _POINTER_USE.findall(function.source) if fields else ():
            if (field := fields.get(ref)) is not None:
                self.wanted_alignment[field] = max(self.wanted_alignment[field], int(promised or 0), int(accessed or 0))
                if to_integer:
                    self._realigned.add(field)

    def _index_field(self) -> int | None:
        """By its name, or where names were discarded, as what a clone switches on first."""
        for _, fields in self._addresses.values():
            for ref, number in fields.items():
                if INDEX_ADDRESS.fullmatch(ref):
                    return number
        for function, (_, fields) in self._addresses.items():
            if ".resume" in function.ref and (dispatch := _DISPATCH.search(function.source)):
                return fields.get(dispatch[2])
        return None

    def _values(self, field: int) -> tuple[str, ...]:
        return (INDEX,) if field == self.index_field else tuple(filter(None, self._names.get(field, ())))

    def _add(self, field: int, offset: int, size: int, type_: Type | None, wanted: int) -> None:
        is_header = self._has_header and len(self.slots) < len(HEADER)
        values = (HEADER[len(self.slots)],) if is_header else self._values(field)
        wanted = self.wanted_alignment[field] = max(wanted, self.wanted_alignment[field])
        align = min(wanted, self.guaranteed_alignment(offset))
        self.slots[field] = self.at_offset[offset] = Slot(
            field, offset, size, align, type_.text if type_ else "", values
        )

    def _settle_size(self) -> None:
        end = max([slot.offset + slot.size for slot in self.slots.values()], default=0)
        self.size = self.size or align_up(end, self.align)

    # With a type

    def read_type(self, struct: StructType, ramp: Function | None) -> None:
        layout = self._module.layout
        is_padding = [
            isinstance(type_, ArrayType) and type_.element == I8 and number not in self._names
            for number, type_ in enumerate(struct.fields)
        ]
        # LLVM leaves an alloca in the ramp when it moves it to the frame, and only that tells its alignment.
        left: dict[str, int] = defaultdict(int)
        for ref, allocated, align in _ALLOCA.findall(ramp.source if ramp else ""):
            left[ref], left[allocated] = int(align), max(left[allocated], int(align))
        for number, (type_, offset) in enumerate(zip(struct.fields, layout.offsets(struct), strict=True)):
            if is_padding[number]:
                continue
            size = layout.size(type_)
            if number in self._realigned and is_padding[number + 1 : number + 2] == [True]:
                size += layout.size(struct.fields[number + 1])
            wanted = [left[key] for key in self._values(number) or (type_.text,)]
            self._add(number, offset, size, type_, max(1 if struct.packed else layout.alignment(type_), *wanted))
        self._settle_size()

    # Without one

    def read_offsets(self) -> None:
        layout = self._module.layout
        used = self._used_types()
        header = [0, layout.size(PTR)] if self._has_header else []
        beyond = sorted(
            offset
            for offset in used.keys() | self._names.keys()
            if (not header or offset >= 2 * header[1]) and (not self.size or offset < self.size)
        )
        if not header and beyond[:1] != [0]:
            return  # later passes have merged these offsets with that of the frame itself
        for offset in header:
            self._add(offset, offset, layout.size(PTR), PTR, layout.alignment(PTR))
        for offset, end in zip(beyond, [*beyond[1:], self.size], strict=False):
            fitting = [type_ for type_ in used[offset] if not end or offset + layout.size(type_) <= end]
            type_ = max(fitting, key=layout.size, default=None)
            size = layout.size(type_) if type_ else 0
            if type_ and (not end or align_up(offset + size, self.guaranteed_alignment(end)) >= end):
                self._add(offset, offset, size, type_, 1)
            else:  # what follows the widest use is too much for padding
                self._add(offset, offset, max(end - offset, 1), None, self.guaranteed_alignment(offset))
        self._settle_size()

    def _used_types(self) -> defaultdict[int, list[Type]]:
        """What each slot is loaded, stored, indexed or passed as."""
        written: dict[tuple[int, str], None] = {}
        for function, (frames, fields) in self._addresses.items():
            for accessed, address, passed, argument in _TYPED_USE.findall(function.source):
                ref = canonical(address or argument)
                if ref in fields or (ref in frames and accessed != "i8"):
                    written[fields.get(ref, 0), accessed or passed] = None
        used: defaultdict[int, list[Type]] = defaultdict(list)
        for offset, text in written:
            with suppress(IRError):
                type_ = self._module.parse_type(text)
                used[offset] += [type_] if self._module.layout.size(type_) else []
        return used
