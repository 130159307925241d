"""Before coro.begin, which values and which memory come to hold the address of a local that will move to the frame?

Changing any instruction that leads to coro.begin invalidates the answer. It ignores the order of instructions, and
so may name too much, which costs only a needless check at run time.

- `origins`: for each such value, the locals that it may point into.
- `rematerializable`: those made from others by pure instructions, which can simply be done again with the new address.
- `mixed`: those that may also be something else altogether.
- `disguised`: those that need not lie within their local, such as a hashed address, and so cannot be recognised.
- `cells`: the places in memory that such a value may have been stored to.
- `repeated`: the stores that must be done again, since their value is disguised or their place is no fixed cell.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, Instruction
from splitter.ir.intrinsics import FORWARDING_INTRINSICS, MEMORY_COPIES
from splitter.ir.module import Module
from splitter.ir.types import PTR, IntType, PointerType, Type
from splitter.ir.values import Argument, Global, Integer, Value

from .addresses import FORWARDING, Local, PointerUses
from .crossing import SuspendCrossing
from .placement import REMATERIALIZABLE
from .pointers import Places, through_variable
from .shape import declined

_PURE = (REMATERIALIZABLE | FORWARDING) - {"icmp", "fcmp", "phi"}
_KEEP_THE_ADDRESS = FORWARDING | {"ptrtoint", "ptrtoaddr", "inttoptr"}
_MAX_CELLS = 512
#: In one value.
MAX_ADDRESSES = 4096


class Cell(NamedTuple):
    """`offset` is None for some place that only a repeated store can find again."""

    base: Value
    offset: int | None
    type: Type


class EarlyAddresses:
    def __init__(self, module: Module, crossing: SuspendCrossing, moving: list[Local], locals_: list[Local]) -> None:
        self._module = module
        self._layout = module.layout
        self._crossing = crossing
        self._locals = {local.value: local for local in locals_}
        self._holders: dict[Value, list[Local]] = {}
        for local in locals_:
            for alias in local.aliases:
                self._holders.setdefault(alias, []).append(local)
        self.places = Places(module.layout)
        self.origins: dict[Value, dict[Local, None]] = {local.value: {local: None} for local in moving}
        self.rematerializable: set[Value] = set()
        self.mixed: set[Value] = set()
        self.disguised: set[Value] = set()
        self.cells: dict[Cell, dict[Local, None]] = {}
        self.repeated: dict[Instruction, None] = {}
        self._cells_by_base: dict[str, dict[int | None, list[Cell]]] = {}
        self._unidentified_cells: list[Cell] = []
        self._cells_written: dict[Instruction, list[Cell]] = {}
        self._disguised_cells: set[Cell] = set()
        blocks = [block for block in crossing.order if block in crossing.leading_to_begin]
        self.instructions = [each for block in blocks for each in block.instructions if each.opcode != "debug"]

        self._has_grown = True
        while self._has_grown:
            self._has_grown = False
            for instruction in self.instructions:
                self._visit(instruction)
        classified = -1
        while (count := len(self.mixed) + len(self.disguised) + len(self._disguised_cells)) > classified:
            classified = count
            for instruction in self.instructions:
                self._classify(instruction)
        self._require_same_offsets()

    def _require_same_offsets(self) -> None:
        """An address that is rounded to more than its local's alignment may land at another offset in the frame."""
        rounded: set[Value] = set()
        for each in self.instructions:
            mask = each.right if each.opcode == "and" or each.intrinsic == "ptrmask" else None
            targets = [each.pointer] if each.opcode == "store" else each.arguments
            if each in self.rematerializable and each in self.origins:
                rounds = isinstance(mask, Integer) and any(
                    mask.value & -mask.value > at.align for at in self.origins[each]
                )
                if rounds or not rounded.isdisjoint(each.operands):
                    rounded.add(each)
            elif not rounded.isdisjoint(targets):
                raise declined(each, "before coro.begin, it writes to an address that is rounded up within its local")

    def _address_parts(self, store: Instruction) -> Iterator[tuple[int, Type]]:
        """The parts of the stored value that can hold an address, each with its offset."""
        if self._layout.address_count(store.value.type) > MAX_ADDRESSES:
            raise declined(store, f"before coro.begin, it stores a local's address among {MAX_ADDRESSES} others")
        waiting = [(0, store.value.type)]
        for offset, type_ in waiting:
            if not self._layout.address_count(type_):
                continue
            if isinstance(type_, PointerType | IntType):
                yield offset, type_
            waiting += [(offset + start, member) for start, member in self._layout.members(type_)]

    def _grow(self, known: dict[Local, None], more: dict[Local, None]) -> dict[Local, None]:
        if more.keys() <= known.keys():
            return known
        self._has_grown = True
        return {**known, **more}

    def _visit(self, instruction: Instruction) -> None:
        found: dict[Local, None] = {}
        for operand in instruction.operands:
            found.update(self.origins.get(operand, {}))
        if instruction.opcode == "store":
            if stored := self.origins.get(instruction.value):
                for offset, type_ in self._address_parts(instruction):
                    self._note_store(instruction, instruction.pointer, offset, type_, stored)
            return
        if instruction.intrinsic in MEMORY_COPIES:
            for distance, cell in self._cells_copied(instruction):
                self._note_store(instruction, instruction.destination, distance, cell.type, self.cells[cell])
            return
        if instruction.opcode in ("cmpxchg", "atomicrmw") and (value := instruction.value) in self.origins:
            self._note_store(instruction, instruction.pointer, 0, value.type, self.origins[value])
        if instruction.opcode in ("load", "cmpxchg", "atomicrmw"):
            found = {local: None for cell in self._cells_loaded(instruction) for local in self.cells[cell]}
        elif instruction.opcode in _PURE or instruction.intrinsic in FORWARDING_INTRINSICS:
            if self._forgets_the_address(instruction):
                return
            self.rematerializable.add(instruction)
        elif instruction.opcode in CALLS:
            found = self._note_call(instruction, found)
        elif instruction.opcode != "phi":
            return
        if found:
            self.origins[instruction] = self._grow(self.origins.get(instruction, {}), found)

    def _forgets_the_address(self, instruction: Instruction) -> bool:
        """A distance within one local, and the low bits that its alignment fixes, are the same in the frame."""
        if instruction.opcode not in ("sub", "and"):
            return False
        first, mask = self.origins.get(instruction.left, {}), instruction.right
        if instruction.opcode == "sub":
            return len(first) == 1 and first == self.origins.get(instruction.right)
        return isinstance(mask, Integer) and all(0 <= mask.value < local.align for local in first)

    def _is_identified(self, base: Value) -> bool:
        return base in self._locals or isinstance(base, Global)

    def _cells_read(self, address: Value, size: int | None) -> list[tuple[int | None, Cell]]:
        """Each with its distance from `address`, where that is known."""
        base, start = self.places[address]
        others = self._unidentified_cells if self._is_identified(base) else self.cells
        found: list[tuple[int | None, Cell]] = [(None, cell) for cell in others if cell.base.ref != base.ref]
        by_offset = self._cells_by_base.get(base.ref, {})
        offsets: Iterable[int | None] = by_offset
        if start is not None and size is not None and size < len(by_offset):
            offsets = [None, *range(start, start + size)]
        for offset in offsets:
            if start is None or offset is None:
                found += [(None, cell) for cell in by_offset.get(offset, ())]
            elif offset >= start and (size is None or offset < start + size):
                found += [(offset - start, cell) for cell in by_offset.get(offset, ())]
        return found

    def _cells_loaded(self, load: Instruction) -> list[Cell]:
        if not self.cells or not self._layout.address_count(load.type):
            return []
        return [cell for _, cell in self._cells_read(load.pointer, self._layout.store_size(load.type))]

    def _cells_copied(self, copy: Instruction) -> list[tuple[int | None, Cell]]:
        return self._cells_read(copy.source, size.value if isinstance(size := copy.length, Integer) else None)

    def _note_call(self, call: Instruction, found: dict[Local, None]) -> dict[Local, None]:
        """Returns the origins of its result: a function may return what it was given, or what that points to."""
        if not found and not self.cells:
            return found
        held = {
            local: None
            for argument in call.arguments
            if argument.type == PTR and not call.intrinsic
            for _, cell in self._cells_read(self.places[argument][0], None)
            for local in self.cells[cell]
        }
        callee = self._module.function(call.callee.ref) if isinstance(call.callee, Global) else None
        if callee is not None and not callee.is_declaration:
            given = [holder.value for argument in call.arguments for holder in self._holders.get(argument, ())]
            self._fill_whole(given, held)
            kept = self._note_kept(call, callee, given)
            if not isinstance(call.type, PointerType):
                return {**kept, **held} if self._layout.address_count(call.type) else {}
        is_pointer = isinstance(call.type, PointerType) and "noalias" not in call.form.return_attributes
        return {**found, **held} if is_pointer else {}

    def _note_kept(self, call: Instruction, callee: Function, given: list[Value]) -> dict[Local, None]:
        """The addresses that escape in a function of the module. It may put them in any local that it is `given`."""
        arguments: dict[Value, Value] = dict(zip(callee.header.arguments, call.arguments, strict=False))
        kept: dict[Local, None] = {}
        for parameter, argument in zip(callee.header.arguments, call.arguments, strict=False):
            if argument not in self.origins or any(each.startswith("byval") for each in parameter.attributes):
                continue
            users, origins = callee.users(), self.origins[argument]
            for escape in PointerUses(self._module, parameter, users, looks_into_callees=True).escapes:
                kept.update(origins)
                base, offset = self.places[escape.pointer] if escape.opcode == "store" else (escape, None)
                target = arguments.get(through_variable(base, users))
                cells = self._fixed_cells(call, target, offset, PTR) if target else None
                if cells is not None and escape.block is callee.blocks[0]:  # or the target may be null
                    self._fill(cells, origins)
                elif escape.opcode != "ret":
                    self._fill_whole([base] if isinstance(base, Global) else given, origins)
        return kept

    def _fill_whole(self, holders: list[Value], origins: dict[Local, None]) -> None:
        for holder in holders if origins else ():
            self._fill(self._every_cell([holder], PTR, self._layout.alignment(PTR)) or [], origins)

    def _note_store(
        self, store: Instruction, address: Value, distance: int | None, type_: Type, origins: dict[Local, None]
    ) -> None:
        base, size = self.places[address][0], self._layout.size(type_)
        cells = self._fixed_cells(store, address, distance, type_)
        if cells is None and self._can_be_repeated(store):
            self.repeated[store] = None
            cells = [Cell(base, None, type_)]
        elif cells is None:
            holders = [holder.value for holder in self._holders.get(base, ())] or [base]
            cells = self._every_cell(holders, type_, min(store.form.align or size, size))
        if cells is None:
            raise declined(store, "before coro.begin, it stores a local's address where it cannot be found again")
        self._cells_written.setdefault(store, []).extend(cells)
        self._fill(cells, origins)

    def _fixed_cells(self, store: Instruction, address: Value, distance: int | None, type_: Type) -> list[Cell] | None:
        """None unless the place is known, and can be read at coro.begin."""
        base, start = self.places[address]
        if start is None or distance is None or not self._can_be_read_at_begin(base, store):
            return None
        whole = self._size_of(base)
        fits = whole is None or 0 <= start + distance <= whole - self._layout.size(type_)
        return [Cell(base, start + distance, type_)] if fits else []

    def _fill(self, cells: list[Cell], origins: dict[Local, None]) -> None:
        for cell in cells:
            if cell not in self.cells:
                self._cells_by_base.setdefault(cell.base.ref, {}).setdefault(cell.offset, []).append(cell)
                if not self._is_identified(cell.base):
                    self._unidentified_cells.append(cell)
            self.cells[cell] = self._grow(self.cells.get(cell, {}), origins)

    def _size_of(self, base: Value) -> int | None:
        """If it is a local, or a global that the module defines."""
        if local := self._locals.get(base):
            return self._layout.size(local.type) if local.type else None
        variable = self._module.variable(base.ref) if isinstance(base, Global) else None
        return self._layout.size(variable.value_type) if variable and variable.initializer else None

    def _every_cell(self, holders: list[Value], type_: Type, step: int) -> list[Cell] | None:
        """None if there are too many to check."""
        cells = []
        for holder in holders:
            whole = self._size_of(holder)
            if whole is None or whole > _MAX_CELLS * step or not self.exists_at_begin(holder):
                return None
            cells += [Cell(holder, at, type_) for at in range(0, whole - self._layout.size(type_) + 1, step)]
        return cells

    def exists_at_begin(self, value: Value) -> bool:
        return self._crossing.whole_dominators.dominates(self._crossing.home(value), self._crossing.after_begin)

    def runs_once(self, instruction: Instruction) -> bool:
        """At most."""
        return instruction.block not in self._crossing.in_loops

    def _can_be_repeated(self, store: Instruction) -> bool:
        return store.opcode == "store" and isinstance(store.value.type, PointerType | IntType) and self.runs_once(store)

    def _can_be_read_at_begin(self, base: Value, store: Instruction) -> bool:
        if self._is_identified(base):
            return self.exists_at_begin(base)
        is_fixed = isinstance(base, Argument) or (isinstance(base, Instruction) and self.runs_once(base))
        return base not in self._holders and is_fixed and self.exists_at_begin(store)

    def _classify(self, value: Instruction) -> None:
        if value in self._cells_written:
            self._classify_store(value)
        if value not in self.origins or value in self._locals:
            return
        if value.opcode != "phi" and value not in self.rematerializable:
            self.mixed.add(value)
            if value.opcode not in CALLS and not self._disguised_cells.isdisjoint(self._cells_loaded(value)):
                self.disguised.add(value)
            return
        choices = value.incoming_values if value.opcode == "phi" else value.operands
        if value.opcode == "select":
            choices = [value.if_true, value.if_false]
        sources = [operand for operand in choices if operand in self.origins]
        is_choice = value.opcode in ("phi", "select")
        if not self.mixed.isdisjoint(sources) or (is_choice and len(sources) < len(choices)):
            self.mixed.add(value)
        if not self.disguised.isdisjoint(sources) or self._leaves_its_local(value, sources):
            self.disguised.add(value)

    def _classify_store(self, store: Instruction) -> None:
        if store.intrinsic:
            is_disguised = any(cell in self._disguised_cells for _, cell in self._cells_copied(store))
        else:
            is_disguised = store.value in self.disguised
        if not is_disguised:
            return
        if not self._can_be_repeated(store):
            raise declined(store, "before coro.begin, it stores an address in a form that cannot be updated")
        self.repeated[store] = None
        self._disguised_cells.update(self._cells_written[store])

    def _leaves_its_local(self, value: Instruction, sources: list[Value]) -> bool:
        if value.opcode == "getelementptr":
            base, offset = self.places[value]
            local = self._locals.get(base)
            return bool(local and local.type and offset and not 0 <= offset <= self._layout.size(local.type))
        if value.opcode in _KEEP_THE_ADDRESS or value.intrinsic:
            return isinstance(value.type, IntType) and value.type != self._layout.pointer_integer()
        is_offset = value.opcode in ("add", "or", "and") or (value.opcode == "sub" and sources == [value.left])
        steps = [operand.value for operand in value.operands if isinstance(operand, Integer)]
        if value.opcode == "and":
            steps = [~step for step in steps]  # the most that it can take away
        largest = max((self._size_of(local.value) or 0 for local in self.origins[value]), default=0)
        return not is_offset or len(sources) > 1 or any(abs(step) > largest for step in steps)
