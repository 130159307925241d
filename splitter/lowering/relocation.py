"""Moves locals into the frame at coro.begin, with their contents and with every address of them taken so far."""

from ..analysis.addresses import Local
from ..analysis.early_addresses import EarlyAddresses
from ..analysis.pointers import base_and_offset
from ..analysis.shape import declined
from ..ir.building import Builder, form_of
from ..ir.instructions import Block, Instruction
from ..ir.names import suffixed
from ..ir.types import I32, I64, ArrayType, PointerType, StructType, Type, VectorType, member_type
from ..ir.values import Argument, Integer, Value
from .attributes import allow_capture
from .coroutine import Coroutine
from .frame import Slot
from .ssa import Variable, use_block

_READ_ONLY = frozenset({"load", "icmp", "getelementptr", "bitcast", "addrspacecast", "phi", "select"})
_MAX_COPIED_AS_VALUE = 64


def move_into_frame(coroutine: Coroutine, slots: dict[Local, Slot | None], locals_: list[Local]) -> None:
    """
    %x = alloca i32                         %x = alloca i32             (kept only if it is used this early)
    store i32 1, ptr %x                     store i32 1, ptr %x
    (coro.begin)                    =>      (coro.begin)
    call void @use(ptr %x)                  %x.reload.addr = getelementptr inbounds %f.Frame, ptr %frame, ...
                                            (copy %x to %x.reload.addr)
                                            call void @use(ptr %x.reload.addr)
    """
    builder = coroutine.builder()
    addresses: dict[Value, Value] = {}
    for local, slot in slots.items():
        name = suffixed(local.value.ref, ".reload.addr")
        address = coroutine.frame.address(builder, slot, name) if slot else coroutine.frame.pointer
        addresses[local.value] = builder.cast("addrspacecast", address, local.value.type, name)
    coroutine.ambient.update(builder.instructions)
    # They would tell later passes that a part of the frame is dead, or a stack copy that is still to be read.
    coroutine.function.remove(marker for local in slots for marker in (*local.starts, *local.ends))

    frameless = coroutine.crossing.frameless
    early = [
        local
        for local in slots
        if isinstance(local.value, Argument) or any(user.block in frameless for user in local.users)
    ]
    if early:
        _Relocation(coroutine, builder, early, locals_, {local.value: addresses.pop(local.value) for local in early})
    builder.insert(coroutine.after_begin, 0)
    coroutine.function.replace(addresses)


class _Relocation:
    """Adds to `builder` what must run right after coro.begin, and redirects the uses that come later."""

    def __init__(
        self,
        coroutine: Coroutine,
        builder: Builder,
        moving: list[Local],
        locals_: list[Local],
        addresses: dict[Value, Value],
    ) -> None:
        self._coroutine = coroutine
        self._crossing = coroutine.crossing
        self._layout = coroutine.module.layout
        self._builder = builder
        for local in moving:
            if isinstance(local.value, Argument):
                allow_capture(local.value)
            elif isinstance(local.value, Instruction) and local.value.block is not self._crossing.entry:
                coroutine.hoist(local.value)
        self._early = EarlyAddresses(self._layout, self._crossing, moving, locals_)
        #: What each value from before coro.begin has become.
        self._moved = addresses
        self._old_addresses: dict[Local, Value] = {}

        uses = self._later_uses()
        for local in moving:
            self._copy_contents(local)
        self._move_values([user.operands[position] for user, position in uses] + [c.base for c in self._early.cells])
        self._patch_memory()
        self._redirect(uses)
        for record in coroutine.function.users_of(local.value for local in moving):
            if record.opcode == "debug" and record.form.predicate != "value":
                record.operands = [self._moved.get(operand, operand) for operand in record.operands]

    def _later_uses(self) -> list[tuple[Instruction, int]]:
        return [
            (user, position)
            for user in self._coroutine.function.users_of(self._early.origins)
            for position, operand in enumerate(user.operands)
            if operand in self._early.origins
            and use_block(user, position) in self._crossing.begun
            and (user.opcode != "debug" or user.block not in self._crossing.frameless)
        ]

    def _size(self, local: Local) -> int:
        assert local.type is not None
        return self._layout.size(local.type)

    def _copy_contents(self, local: Local) -> None:
        early_users = [user for user in local.users if user.block in self._crossing.leading_to_begin]
        is_written = isinstance(local.value, Argument) or any(user.opcode not in _READ_ONLY for user in early_users)
        if not is_written or not self._size(local):
            return
        target = self._moved[local.value]
        if local.type and self._size(local) <= _MAX_COPIED_AS_VALUE and self._has_no_padding(local.type):
            align = min(self._layout.alignment(local.type), local.align)
            contents = self._builder.load(local.type, local.value, align, "%contents")
            self._builder.store(contents, target, local.align if isinstance(local.value, Argument) else align)
        else:
            self._builder.copy_memory(target, local.value, self._size(local), local.align)

    def _has_no_padding(self, type_: Type) -> bool:
        """A load skips padding, where a union may keep another member."""
        if isinstance(type_, StructType):
            is_dense = sum(map(self._layout.size, type_.fields)) == self._layout.size(type_)
            return is_dense and all(map(self._has_no_padding, type_.fields))
        if isinstance(type_, ArrayType):
            return self._has_no_padding(type_.element)
        return self._layout.bits(type_) == 8 * self._layout.size(type_)

    def _move_values(self, wanted: list[Value]) -> None:
        """A pure instruction is done again. A phi, a load or a call is not, so its result is rebased."""
        early = self._early
        needed = set(wanted)
        for instruction in reversed(early.instructions):
            if instruction in needed and instruction in early.recomputable:
                needed.update(instruction.operands)
        for instruction in early.instructions:
            if instruction not in needed or instruction not in early.origins or instruction in self._moved:
                continue
            if instruction in early.recomputable:
                copy = self._moved[instruction] = instruction.copy()
                copy.ref = self._coroutine.function.fresh(instruction.ref, ".moved")
                copy.operands = [self._moved.get(operand, operand) for operand in copy.operands]
                self._builder.instructions.append(copy)
                continue
            places = {base_and_offset(self._layout, each) for each in instruction.operands[::2]}
            if instruction.opcode == "phi" and len(places) == 1:
                base, offset = places.pop()
                if offset is not None and base in self._moved and base.type == instruction.type:
                    self._moved[instruction] = self._builder.offset(self._moved[base], Integer(I64, offset), flags="")
                    continue
            origins = list(early.origins[instruction])
            is_certain = len(origins) == 1 and instruction not in early.mixed
            if instruction in early.disguised and not (is_certain and isinstance(instruction.type, PointerType)):
                raise declined(instruction, "before coro.begin, it merges an address in a form that cannot be updated")
            self._moved[instruction] = self._rebase(instruction, origins, is_certain)

    def _patch_memory(self) -> None:
        builder = self._builder
        for (base, offset, type_), origins in self._early.cells.items():
            address = builder.offset(self._moved.get(base, base), Integer(I64, offset), "%holder")
            held = builder.add(f"freeze {type_} %_", builder.load(type_, address, 1, "%held"), name="%held")
            builder.store(self._rebase(held, list(origins), is_certain=False), address, 1)

    def _rebase(self, value: Value, origins: list[Local], is_certain: bool) -> Value:
        """
        %distance = sub i64 %value, %old                      ; for each local that it may point into
        %inside = icmp ule i64 %distance, SIZE
        %there = getelementptr i8, ptr %new, i64 %distance
        %moved = select i1 %inside, ptr %there, ptr %value
        """
        if isinstance(value.type, StructType | ArrayType | VectorType):
            return self._rebase_members(value, origins)
        builder = self._builder
        integer = self._layout.pointer_integer()
        number = builder.cast("ptrtoint", value, integer, "%address")
        result = value
        for local in origins:
            distance = builder.add(f"sub {integer} %_, %_", number, self._old_address(local), name="%distance")
            there = builder.offset(self._moved[local.value], distance, "%there", flags="")
            opcode = "addrspacecast" if isinstance(value.type, PointerType) else "ptrtoint"
            moved = builder.cast(opcode, there, value.type, "%there")
            if is_certain:
                return moved
            inside = builder.add(f"icmp ule {integer} %_, {self._size(local)}", distance, name="%inside")
            result = builder.select(inside, moved, result, suffixed(value.ref, ".moved"))
        return result

    def _rebase_members(self, whole: Value, origins: list[Local]) -> Value:
        type_, builder = whole.type, self._builder
        assert isinstance(type_, StructType | ArrayType | VectorType)
        for position in range(len(type_.fields) if isinstance(type_, StructType) else type_.count):
            member = member_type(type_, position)
            if member is None or not any(self._early.leaves(member)):
                continue
            kind, index = ("element", f"{I32} {position}") if isinstance(type_, VectorType) else ("value", position)
            part = builder.add(f"extract{kind} {type_} %_, {index}", whole, name="%member")
            moved = self._rebase(part, origins, is_certain=False)
            whole = builder.add(f"insert{kind} {type_} %_, {member} %_, {index}", whole, moved, name="%moved")
        return whole

    def _old_address(self, local: Local) -> Value:
        """Also adds a byte to the stack object, so that a pointer just past its end is not one into its neighbour."""
        if local not in self._old_addresses:
            text = f"[{self._size(local) + 1} x i8], align {local.align}"
            old = local.value
            if isinstance(old, Argument):
                old = self._private_copy(local, text)
            elif isinstance(old, Instruction) and isinstance(old.type, PointerType):
                space = f", addrspace({old.type.address_space})" if old.type.address_space else ""
                old.form, old.operands = form_of(self._coroutine.module, f"alloca {text}{space}"), []
            self._old_addresses[local] = self._builder.cast("ptrtoint", old, self._layout.pointer_integer(), "%old")
        return self._old_addresses[local]

    def _private_copy(self, local: Local, text: str) -> Instruction:
        """The caller made the byval object, so it is this copy that gets the extra byte."""
        copy = self._coroutine.add_alloca(text, local.value.ref)
        early_users = [user for user in local.users if user.block in self._crossing.frameless]
        for user in (*early_users, *self._builder.instructions):
            user.operands = [copy if operand is local.value else operand for operand in user.operands]
        builder = self._coroutine.builder()
        builder.copy_memory(copy, local.value, self._size(local), local.align)
        builder.insert_after(copy)
        self._moved[copy] = self._moved[local.value]
        return copy

    def _redirect(self, uses: list[tuple[Instruction, int]]) -> None:
        """In a block that is reached both before and after coro.begin, a phi chooses the address."""
        variables: dict[Value, Variable] = {}
        for user, position in uses:
            old = user.operands[position]
            if old not in variables:
                variables[old] = self._either(old)
            user.operands[position] = variables[old].at_end(use_block(user, position))

    def _either(self, old: Value) -> Variable:
        def definition(block: Block) -> Value | None:
            if block not in self._crossing.frameless:
                return self._moved[old]
            return None if block in self._crossing.begun else old

        return Variable(self._coroutine.function, self._crossing.predecessors, old.type, old.ref, definition)
