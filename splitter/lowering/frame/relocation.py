"""Moves locals into the frame at coro.begin, with their contents and with every address of them taken so far."""

from itertools import islice

from splitter.analysis.addresses import READ_ONLY, Local
from splitter.analysis.early_addresses import MAX_ADDRESSES, Cell, EarlyAddresses
from splitter.analysis.shape import declined
from splitter.cfg.graph import control_flow
from splitter.cfg.ssa import SSAUpdater, restore_dominance
from splitter.ir.building import Builder, form_of
from splitter.ir.instructions import Block, Instruction
from splitter.ir.names import suffixed
from splitter.ir.types import I1, I32, I64, ArrayType, PointerType, StructType, Type, VectorType
from splitter.ir.values import FALSE, TRUE, Argument, Integer, Value
from splitter.lowering.attributes import allow_capture
from splitter.lowering.coroutine import Template

from .layout import FrameSlot

# A larger local is copied by llvm.memcpy. Types of no size can give a small one any number of parts.
_MAX_COPIED_AS_VALUE = 64
_MAX_PARTS_OF_VALUE = 256


def move_into_frame(template: Template, slots: dict[Local, FrameSlot | None], locals_: list[Local]) -> None:
    """
    %x = alloca i32                         %x = alloca i32             (kept only if it is used this early)
    store i32 1, ptr %x                     store i32 1, ptr %x
    (coro.begin)                    =>      (coro.begin)
    call void @use(ptr %x)                  %x.reload.addr = getelementptr inbounds %f.Frame, ptr %frame, ...
                                            (copy %x to %x.reload.addr)
                                            call void @use(ptr %x.reload.addr)
    """
    builder = template.builder()
    addresses: dict[Value, Value] = {}
    for local, slot in slots.items():
        name = suffixed(local.value.ref, ".reload.addr")
        address = template.frame.address(builder, slot, name) if slot else template.frame.pointer
        addresses[local.value] = builder.cast("addrspacecast", address, local.value.type, name)
    template.ambient.update(builder.instructions)
    # They would tell later passes that a part of the frame is dead, or a stack copy that is still to be read.
    template.function.remove([marker for local in slots for marker in (*local.starts, *local.ends)])

    frameless = template.crossing.frameless
    early = [local for local in slots if isinstance(local.value, Argument) or not local.blocks.isdisjoint(frameless)]
    early_addresses = {local.value: addresses.pop(local.value) for local in early}
    uses_branches = bool(early) and _Relocation(template, builder, early, locals_, early_addresses).uses_branches
    builder.insert(template.after_begin, 0)
    template.function.replace(addresses)
    if uses_branches:
        function = template.function
        restore_dominance(function, control_flow(function.blocks), function.blocks[:1])


class _Relocation:
    """Adds to `builder` what must run right after coro.begin, and redirects the uses that come later."""

    def __init__(
        self,
        template: Template,
        builder: Builder,
        moving: list[Local],
        locals_: list[Local],
        addresses: dict[Value, Value],
    ) -> None:
        self._template = template
        self._crossing = template.crossing
        self._layout = template.module.layout
        self._builder = builder
        for local in moving:
            if isinstance(local.value, Argument):
                allow_capture(local.value)
        allocas = [local.value for local in moving if isinstance(local.value, Instruction)]
        template.hoist([alloca for alloca in allocas if alloca.block is not self._crossing.entry])
        self._early = EarlyAddresses(template.module, self._crossing, moving, locals_)
        #: What each value from before coro.begin has become.
        self._moved = addresses
        self._old_addresses: dict[Local, Value] = {}
        #: Whether `builder` has uses of values that only some paths to coro.begin define.
        self.uses_branches = False

        uses = self._later_uses()
        for local in moving:
            self._copy_contents(local)
        dead = {local.value for local in locals_ if local.value not in addresses and self._has_ended(local)}
        stores = [each for each in self._early.repeated if self._early.places[each.pointer][0] not in dead]
        cells = [cell for cell in self._early.cells if cell.base not in dead]
        wanted = [user.operands[position] for user, position in uses]
        wanted += [cell.base for cell in cells if cell.offset is not None]
        self._move_values(wanted + [operand for store in stores for operand in store.operands])
        for store in stores:
            self._repeat(store)
        self._patch_memory(cells)
        self._redirect(uses)
        for record in template.function.users_of(local.value for local in moving):
            if record.opcode == "debug" and record.form.predicate != "value":
                record.operands = [self._moved.get(operand, operand) for operand in record.operands]

    def _later_uses(self) -> list[tuple[Instruction, int]]:
        return [
            (user, position)
            for user in self._template.function.users_of(self._early.origins)
            for position, operand in enumerate(user.operands)
            if operand in self._early.origins
            and user.use_block(position) in self._crossing.begun
            and (user.opcode != "debug" or user.block not in self._crossing.frameless)
        ]

    def _has_ended(self, local: Local) -> bool:
        """Whether its lifetime is over by coro.begin."""
        markers = (*local.starts, *local.ends)
        is_marked_later = any(marker.block in self._crossing.begun for marker in markers)
        is_started_again = len(local.starts) > 1
        return not is_marked_later and not is_started_again and any(map(self._early.exists_at_begin, local.ends))

    def _size(self, local: Local) -> int:
        assert local.type is not None
        return self._layout.size(local.type)

    def _copy_contents(self, local: Local) -> None:
        early_users = [user for user in local.users if user.block in self._crossing.leading_to_begin]
        is_written = isinstance(local.value, Argument) or any(user.opcode not in READ_ONLY for user in early_users)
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
        parts, bits = [type_], 0
        for part in parts:
            if len(parts) > _MAX_PARTS_OF_VALUE:
                return False
            if isinstance(part, StructType | ArrayType):
                parts += islice((member for _, member in self._layout.members(part)), _MAX_PARTS_OF_VALUE)
            else:
                bits += self._layout.bits(part)
        return bits == 8 * self._layout.size(type_)

    def _move_values(self, wanted: list[Value]) -> None:
        """A pure instruction is done again, and a phi becomes a choice. The result of any other is rebased."""
        early = self._early
        needed = set(wanted)
        for instruction in reversed(early.instructions):
            if instruction in needed and (instruction in early.rematerializable or self._is_chosen_again(instruction)):
                needed.update(instruction.operands)
        for instruction in early.instructions:
            if instruction in needed and instruction in early.origins and instruction not in self._moved:
                self._moved[instruction] = self._move(instruction)
                reason = f"it is from before coro.begin, and follows {next(iter(early.origins[instruction])).value.ref}"
                self._template.decide(instruction, "recomputed", f"{reason} into the frame")

    def _move(self, instruction: Instruction) -> Value:
        early = self._early
        if instruction in early.rematerializable:
            copy = instruction.copy()
            copy.ref = self._template.function.fresh(instruction.ref, ".moved")
            copy.operands = [self._moved.get(operand, operand) for operand in copy.operands]
            self._builder.instructions.append(copy)
            return copy
        if self._is_chosen_again(instruction):
            return self._choose_again(instruction)
        if (
            instruction.opcode == "phi"
            and len(places := {early.places[each] for each in instruction.incoming_values}) == 1
        ):
            base, offset = places.pop()
            if offset is not None and base in self._moved and base.type == instruction.type:
                return self._builder.offset(self._moved[base], Integer(I64, offset), flags="")
        if self._layout.address_count(instruction.type) > MAX_ADDRESSES:
            raise declined(instruction, f"before coro.begin, it yields a local's address among {MAX_ADDRESSES} others")
        origins = list(early.origins[instruction])
        is_certain = len(origins) == 1 and instruction not in early.mixed
        if instruction in early.disguised and not (is_certain and isinstance(instruction.type, PointerType)):
            raise declined(instruction, "before coro.begin, it yields an address in a form that cannot be updated")
        return self._rebase(instruction, origins, is_certain)

    def _is_chosen_again(self, phi: Instruction) -> bool:
        """Rebasing needs an address that lies within its local. This does not, but cannot follow a loop."""
        early = self._early
        if phi.opcode != "phi" or phi not in early.origins or not early.runs_once(phi):
            return False
        return phi in early.disguised or phi in early.mixed or len(early.origins[phi]) > 1

    def _choose_again(self, phi: Instruction) -> Value:
        """
        %p = phi ptr [ %x, %a ], [ %y, %b ]    =>    %edge = phi i32 [ 0, %a ], [ 1, %b ]
        (coro.begin)                                 (coro.begin)
                                                     %p.moved = select (%edge is 1), ptr %y.moved, ptr %x.moved
        """
        self.uses_branches = True
        numbers: dict[Value, Integer] = {}
        pairs: list[Value] = []
        for _, source in phi.incoming:
            pairs += (numbers.setdefault(source, Integer(I32, len(numbers))), source)
        builder = self._template.builder()
        edge = builder.phi(I32, "%edge", *pairs)
        builder.insert(phi.block, 0)
        choices = {numbers[source]: self._moved.get(value, value) for value, source in phi.incoming}
        _, result = choices.popitem()
        for number, choice in choices.items():
            is_taken = self._builder.add("icmp eq i32 %_, %_", edge, number, name="%taken")
            result = self._builder.select(is_taken, choice, result, suffixed(phi.ref, ".moved"))
        return result

    def _repeat(self, store: Instruction) -> None:
        """If it was done, and what it stored is still there."""
        self.uses_branches = True
        builder, value = self._builder, store.value
        address = self._moved.get(store.pointer, store.pointer)
        if not self._early.exists_at_begin(store):
            known: dict[Block, Value] = {self._crossing.entry: FALSE, store.block: TRUE}
            was_done = SSAUpdater(builder.function, self._crossing.predecessors, I1, "%stored", known.get)
            spare = builder.cast("addrspacecast", self._template.add_alloca(value.type.text, "%spare"), address.type)
            address = builder.select(was_done.at_start(self._crossing.after_begin), address, spare, "%holder")
        held = self._load_frozen(value.type, address)
        is_there = builder.add(f"icmp eq {value.type} %_, %_", held, value, name="%kept")
        builder.store(builder.select(is_there, self._moved[value], held, "%moved"), address, 1)

    def _patch_memory(self, cells: list[Cell]) -> None:
        builder = self._builder
        for cell in cells:
            if cell.offset is not None:
                address = builder.offset(self._moved.get(cell.base, cell.base), Integer(I64, cell.offset), "%holder")
                held = self._load_frozen(cell.type, address)
                builder.store(self._rebase(held, list(self._early.cells[cell]), is_certain=False), address, 1)

    def _load_frozen(self, type_: Type, address: Value) -> Value:
        return self._builder.add(f"freeze {type_} %_", self._builder.load(type_, address, 1, "%held"), name="%held")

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
        for position, (_, member) in enumerate(self._layout.members(type_)):
            if not self._layout.address_count(member):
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
                old.form, old.operands = form_of(self._template.module, f"alloca {text}{space}"), []
            self._old_addresses[local] = self._builder.cast("ptrtoint", old, self._layout.pointer_integer(), "%old")
        return self._old_addresses[local]

    def _private_copy(self, local: Local, text: str) -> Instruction:
        """The caller made the byval object, so it is this copy that gets the extra byte."""
        copy = self._template.add_alloca(text, local.value.ref)
        early_users = [user for user in local.users if user.block in self._crossing.frameless]
        for user in (*early_users, *self._builder.instructions):
            user.replace_operand(local.value, copy)
        builder = self._template.builder()
        builder.copy_memory(copy, local.value, self._size(local), local.align)
        builder.insert_after(copy)
        self._moved[copy] = self._moved[local.value]
        return copy

    def _redirect(self, uses: list[tuple[Instruction, int]]) -> None:
        """In a block that is reached both before and after coro.begin, a phi chooses the address."""
        variables: dict[Value, SSAUpdater] = {}
        for user, position in uses:
            old = user.operands[position]
            if old not in variables:
                variables[old] = self._either(old)
            user.operands[position] = variables[old].at_end(user.use_block(position))

    def _either(self, old: Value) -> SSAUpdater:
        def definition(block: Block) -> Value | None:
            if block not in self._crossing.frameless:
                return self._moved[old]
            return None if block in self._crossing.begun else old

        return SSAUpdater(self._template.function, self._crossing.predecessors, old.type, old.ref, definition)
