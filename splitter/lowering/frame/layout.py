"""The frame: slots are asked for while the coroutine is rewritten, and laid out when all are known."""

from splitter.ir.building import Builder
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.layout import align_up
from splitter.ir.names import suffixed
from splitter.ir.types import I8, I32, PTR, ArrayType, StructType, Type
from splitter.ir.values import Constant, Value

from .packing import pack


class FrameSlot:
    """`names` say what it holds. `spare` bytes follow it if it must be aligned at run time, to `wanted_align`."""

    def __init__(self, name: str, type_: Type, size: int, natural_align: int, align: int, wanted_align: int) -> None:
        self.names = [name]
        self.type = type_
        self.natural_align = natural_align
        self.align = align
        self.wanted_align = wanted_align
        self.spare = wanted_align - align
        self.size = size + self.spare
        self.offset = 0
        #: The field's number, as an operand that is filled in by `Frame.lay_out`.
        self.field = Constant(I32, "")


class Frame:
    """`pointer` stands for its address, which each of the split functions gets in its own way."""

    def __init__(self, function: Function, max_align: int | None) -> None:
        self._module = function.module
        self._max_align = max_align
        self._fixed: list[FrameSlot] = []
        self._flexible: list[FrameSlot] = []
        self.type_name = self._module.fresh(suffixed("%" + function.ref[1:], ".Frame"))
        self._module.add(self.type_name, f"{self.type_name} = type opaque", before=function.ref)
        self.pointer = Value(PTR, "%frame")
        #: The instructions that compute a slot's address, where that lies at a constant offset.
        self.addresses: dict[Value, FrameSlot] = {}
        #: The slot of each value that is spilled.
        self.spills: dict[Value, FrameSlot] = {}
        #: After `lay_out`: the slots by offset, where the last ends, and the strictest alignment.
        self.slots: list[FrameSlot] = []
        self.size = 0
        self.align = 1
        #: The size of the frame's type, which is what coro.size returns. An over-aligned slot does not pad it.
        self.allocated_size = 0

    @property
    def padded_size(self) -> int:
        return align_up(self.size, self.align)

    def add(self, name: str, type_: Type, align: int = 0, *, fixed: bool = False) -> FrameSlot:
        """Without `align` the slot is for a value, whose loads and stores can make do with what the frame has."""
        layout = self._module.layout
        natural = layout.alignment(type_)
        wanted = align or natural
        granted = min(wanted, self._max_align or wanted)
        slot = FrameSlot(name, type_, layout.size(type_), natural, granted, wanted if align else granted)
        (self._fixed if fixed else self._flexible).append(slot)
        return slot

    def address(self, builder: Builder, slot: FrameSlot, name: str) -> Instruction:
        """
        %x.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 4
        """
        text = f"getelementptr inbounds {self.type_name}, ptr %_, i32 0, i32 %_"
        address = builder.add(text, self.pointer, slot.field, name=name)
        if not slot.spare:
            self.addresses[address] = slot
            return address
        integer = self._module.layout.pointer_integer()
        mask = slot.wanted_align - 1
        beyond = builder.add(f"add {integer} %_, {mask}", builder.cast("ptrtoint", address, integer))
        return builder.add(
            f"inttoptr {integer} %_ to ptr", builder.add(f"and {integer} %_, {~mask}", beyond), name=name
        )

    def lay_out(self) -> None:
        fixed, flexible = ([(slot.size, slot.align) for slot in slots] for slots in (self._fixed, self._flexible))
        fixed_offsets, flexible_offsets = pack(fixed, flexible)
        self.slots = self._fixed + self._flexible
        for slot, offset in zip(self.slots, fixed_offsets + flexible_offsets, strict=True):
            slot.offset = offset
        self.slots.sort(key=lambda slot: (slot.offset, slot.size))
        self.size = max([slot.offset + slot.size for slot in self.slots], default=0)
        self.align = max([slot.align for slot in self.slots], default=1)
        struct = self._struct()
        self.allocated_size = self._module.layout.size(struct)
        self._module.set_piece(self.type_name, f"{self.type_name} = type {struct}")

    def _struct(self) -> StructType:
        """Spells out only the padding that the struct would not have by itself."""
        packed = any(slot.offset % slot.natural_align or slot.natural_align > self.align for slot in self.slots)
        fields: list[Type] = []
        end = 0
        for slot in self.slots:
            if slot.offset != (end if packed else align_up(end, slot.natural_align)):
                fields.append(ArrayType(slot.offset - end, I8))
            slot.field.ref = str(len(fields))
            fields.append(slot.type)
            if slot.spare:
                fields.append(ArrayType(slot.spare, I8))
            end = slot.offset + slot.size
        return StructType(fields, packed)
