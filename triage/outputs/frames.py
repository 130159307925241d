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
from .names import HEADER, INDEX, INDEX_ADDRESS, SPILL_ADDRESS, value_behind

UNTYPED_FRAMES_SINCE = 23

_POINTER_USE = re.compile(
    rf"ptr(toint ptr)? (?:[a-z_ ]*align (\d{{1,10}}) )?[\w() ]*(%{NAME})(?:, align (\d{{1,10}}))?"
)
_TYPED_USE = re.compile(
    rf"(?<![\w.%])(load|store|getelementptr) (?:(?:volatile|atomic|inbounds|nus?w) )*([^\n]*?), ptr (%{NAME})"
    rf"|(?:sret|byval)\(([^()\n]*)\)[^,%\n]* (%{NAME})"
)
_ALLOCA = re.compile(rf"(%{NAME}) = alloca (.*), align (\d{{1,10}})")
_DECLARED = re.compile(rf"(%{NAME}) = alloca ([^\n]*?)(?:, i\d+ (\d{{1,9}}))?(?:, align \d+|, addrspace|, !|\s*\n)")
_BYVAL = re.compile(rf"byval\(([^()\n]*)\)[^,%\n]* (%{NAME})")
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
        self._spilled: set[int] = set()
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
            if SPILL_ADDRESS.search(ref):
                self._spilled.add(number)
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

    def read_offsets(self, original: Function | None) -> None:
        """`original` is the coroutine before splitting, if it is at hand. Only that knows the type of every local."""
        layout = self._module.layout
        used, declared = self._used_types(), self._declared_types(original) if original else {}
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
            known = [declared[value] for value in self._values(offset) if value in declared]
            fitting = [type_ for type_ in known or used[offset] if not end or offset + layout.size(type_) <= end]
            type_ = max(fitting, key=layout.size, default=None)
            size = layout.size(type_) if type_ else 0
            # The widest use of a local may be that of its first member. What follows a value is padding.
            is_whole = known or offset in self._spilled or offset == self.index_field or isinstance(type_, StructType)
            if type_ and (is_whole or end in (0, offset + size)):
                self._add(offset, offset, size, type_, layout.alignment(type_))
            else:
                self._add(offset, offset, max(end - offset, 1), None, 1)
        self._settle_size()

    def _declared_types(self, original: Function) -> dict[str, Type]:
        """Of its allocas and byval arguments."""
        declared = {}
        source = original.source
        for ref, text, count in _DECLARED.findall(source) + [(ref, text, "") for text, ref in _BYVAL.findall(source)]:
            with suppress(IRError):
                type_ = original.module.parse_type(text)  # the output may no longer define it
                if self._module.layout.size(type_):
                    declared[canonical(ref)] = ArrayType(int(count), type_) if int(count or 1) > 1 else type_
        return declared

    def _used_types(self) -> defaultdict[int, list[Type]]:
        """What each slot is loaded, stored, indexed or passed as."""
        written: dict[tuple[int, str], None] = {}
        for function, (frames, fields) in self._addresses.items():
            for opcode, accessed, address, passed, argument in _TYPED_USE.findall(function.source):
                ref = canonical(address or argument)
                if (ref in fields or ref in frames) and not (accessed == "i8" and opcode == "getelementptr"):
                    written[fields.get(ref, 0), accessed or passed] = None
        used: defaultdict[int, list[Type]] = defaultdict(list)
        for offset, text in written:
            with suppress(IRError):
                type_ = self._module.parse_type(text)
                used[offset] += [type_] if self._module.layout.size(type_) else []
        return used
