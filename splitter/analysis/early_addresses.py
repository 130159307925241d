"""Before coro.begin, which values and which memory come to hold the address of a local that will move to the frame?

Changing any instruction that leads to coro.begin invalidates the answer. It ignores the order of instructions, and
so may name too much, which costs only a needless check at run time.

- `origins`: for each such value, the locals that it may point into.
- `recomputable`: those made from others by pure instructions, which can simply be done again with the new address.
- `mixed`: those that may also be something else altogether.
- `disguised`: those that need not lie within their local, such as a hashed address, and so cannot be recognised.
- `cells`: the places in memory that such a value may have been stored to.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..ir.instructions import CALLS, Instruction
from ..ir.layout import DataLayout
from ..ir.types import ArrayType, IntType, PointerType, StructType, Type, VectorType
from ..ir.values import Argument, Global, Integer, Value
from .addresses import FORWARDING, FORWARDING_INTRINSICS, Local
from .crossing import SuspendCrossing
from .flow import reachable
from .placement import RECOMPUTABLE
from .pointers import base_and_offset
from .shape import declined

_PURE = (RECOMPUTABLE | FORWARDING) - {"icmp", "fcmp", "phi"}
_KEEP_THE_ADDRESS = FORWARDING | {"ptrtoint", "ptrtoaddr", "inttoptr"}
_MAX_CELLS = 512


class Cell(NamedTuple):
    base: Value
    offset: int
    type: Type


class EarlyAddresses:
    def __init__(
        self, layout: DataLayout, crossing: SuspendCrossing, moving: list[Local], locals_: list[Local]
    ) -> None:
        self._layout = layout
        self._crossing = crossing
        self._locals = {local.value: local for local in locals_}
        self.origins: dict[Value, dict[Local, None]] = {local.value: {local: None} for local in moving}
        self.recomputable: set[Value] = set()
        self.mixed: set[Value] = set()
        self.disguised: set[Value] = set()
        self.cells: dict[Cell, dict[Local, None]] = {}
        blocks = [block for block in crossing.order if block in crossing.leading_to_begin]
        self.instructions = [each for block in blocks for each in block.instructions if each.opcode != "debug"]

        self._has_grown = True
        while self._has_grown:
            self._has_grown = False
            for instruction in self.instructions:
                self._visit(instruction)
        for _ in range(2):  # once more for what comes round a loop
            for instruction in self.instructions:
                if instruction in self.origins and instruction not in self._locals:
                    self._classify(instruction)
        for instruction in self.instructions:
            if instruction.opcode == "store" and instruction.operands[0] in self.disguised:
                raise declined(instruction, "before coro.begin, it stores an address in a form that cannot be updated")

    def leaves(self, type_: Type, offset: int = 0) -> Iterator[tuple[int, Type]]:
        """The parts of a value that can hold an address, each with its offset."""
        if isinstance(type_, PointerType) or type_ == self._layout.pointer_integer():
            yield offset, type_
        elif isinstance(type_, StructType):
            for field, start in zip(type_.fields, self._layout.offsets(type_), strict=True):
                yield from self.leaves(field, offset + start)
        elif isinstance(type_, ArrayType | VectorType) and any(self.leaves(type_.element)):
            for position in range(type_.count):
                yield from self.leaves(type_.element, offset + position * self._layout.size(type_.element))

    def _grow(self, known: dict[Local, None], more: dict[Local, None]) -> dict[Local, None]:
        if not more.keys() <= known.keys():
            self._has_grown = True
        return {**known, **more}

    def _visit(self, instruction: Instruction) -> None:
        found: dict[Local, None] = {}
        for operand in instruction.operands:
            found.update(self.origins.get(operand, {}))
        if instruction.opcode == "store":
            if stored := self.origins.get(instruction.operands[0]):
                for offset, type_ in self.leaves(instruction.operands[0].type):
                    self._note_store(instruction, instruction.operands[1], offset, type_, stored)
            return
        if instruction.intrinsic.startswith(("memcpy", "memmove")):
            self._note_copy(instruction)
            return
        if instruction.opcode in ("cmpxchg", "atomicrmw") and instruction.operands[-1] in self.origins:
            value = instruction.operands[-1]
            self._note_store(instruction, instruction.operands[0], 0, value.type, self.origins[value])
        if instruction.opcode in ("load", "cmpxchg", "atomicrmw"):
            found = self._loaded(instruction)
        elif instruction.opcode in _PURE or instruction.intrinsic in FORWARDING_INTRINSICS:
            if self._forgets_the_address(instruction):
                return
            self.recomputable.add(instruction)
        elif instruction.opcode in CALLS:
            # What a function returns may be what it was given.
            if not isinstance(instruction.type, PointerType) or "noalias" in instruction.form.return_attributes:
                return
        elif instruction.opcode != "phi":
            return
        if found:
            self.origins[instruction] = self._grow(self.origins.get(instruction, {}), found)

    def _forgets_the_address(self, instruction: Instruction) -> bool:
        """A distance within one local, and the low bits that its alignment fixes, are the same in the frame."""
        first, last = (self.origins.get(instruction.operands[position], {}) for position in (0, -1))
        if instruction.opcode == "sub":
            return len(first) == 1 and first == last
        mask = instruction.operands[-1]
        if instruction.opcode != "and" or not isinstance(mask, Integer):
            return False
        return all(0 <= mask.value < local.align for local in first)

    def _is_identified(self, base: Value) -> bool:
        return base in self._locals or isinstance(base, Global)

    def _cells_read(self, address: Value, size: int | None) -> Iterator[tuple[int | None, Cell]]:
        """Each with its distance from `address`, where that is known."""
        base, start = base_and_offset(self._layout, address)
        for cell in list(self.cells):
            if cell.base.ref != base.ref:
                if not (self._is_identified(base) and self._is_identified(cell.base)):
                    yield None, cell
            elif start is None:
                yield None, cell
            elif cell.offset >= start and (size is None or cell.offset < start + size):
                yield cell.offset - start, cell

    def _loaded(self, load: Instruction) -> dict[Local, None]:
        found: dict[Local, None] = {}
        if self.cells and any(self.leaves(load.type)):
            for _, cell in self._cells_read(load.operands[0], self._layout.store_size(load.type)):
                found.update(self.cells[cell])
        return found

    def _note_copy(self, copy: Instruction) -> None:
        target, source, size = copy.arguments[:3]
        for distance, cell in self._cells_read(source, size.value if isinstance(size, Integer) else None):
            self._note_store(copy, target, distance, cell.type, self.cells[cell])

    def _note_store(
        self, store: Instruction, address: Value, distance: int | None, type_: Type, origins: dict[Local, None]
    ) -> None:
        base, start = base_and_offset(self._layout, address)
        size = self._layout.size(type_)
        holders = [local for local in self._locals.values() if base in local.aliases]
        if start is not None and distance is not None and self._can_be_read_at_begin(base, store, bool(holders)):
            holder = self._locals.get(base)
            fits = not (holder and holder.type) or 0 <= start + distance <= self._layout.size(holder.type) - size
            cells = [Cell(base, start + distance, type_)] if fits else []
        elif holders and all(holder.type and self.exists_at_begin(holder.value) for holder in holders):
            step = min(store.form.align or size, size)
            sizes = {holder.value: self._layout.size(holder.type) for holder in holders if holder.type}
            if sum(sizes.values()) > _MAX_CELLS * step:
                raise declined(store, "before coro.begin, it stores an address at an unknown place in a large local")
            cells = [Cell(each, at, type_) for each, whole in sizes.items() for at in range(0, whole - size + 1, step)]
        else:
            raise declined(store, "before coro.begin, it stores a local's address where it cannot be found again")
        for cell in cells:
            self.cells[cell] = self._grow(self.cells.get(cell, {}), origins)

    def exists_at_begin(self, value: Value) -> bool:
        crossing = self._crossing
        return crossing.after_begin not in reachable(crossing.graph, [crossing.entry], avoiding={crossing.home(value)})

    def _can_be_read_at_begin(self, base: Value, store: Instruction, is_alias: bool) -> bool:
        if self._is_identified(base):
            return self.exists_at_begin(base)
        graph, home = self._crossing.graph, self._crossing.home(base)
        is_fixed = isinstance(base, Argument) or home not in reachable(graph, graph[home])
        return not is_alias and is_fixed and self.exists_at_begin(store)

    def _classify(self, value: Instruction) -> None:
        choices = value.operands[::2] if value.opcode == "phi" else value.operands[value.opcode == "select" :]
        sources = [operand for operand in choices if operand in self.origins]
        is_choice = value.opcode in ("phi", "select")
        if value.opcode != "phi" and value not in self.recomputable:
            self.mixed.add(value)
            return
        if not self.mixed.isdisjoint(sources) or (is_choice and len(sources) < len(choices)):
            self.mixed.add(value)
        if not self.disguised.isdisjoint(sources) or self._leaves_its_local(value, sources):
            self.disguised.add(value)

    def _leaves_its_local(self, value: Instruction, sources: list[Value]) -> bool:
        if value.opcode == "getelementptr":
            base, offset = base_and_offset(self._layout, value)
            local = self._locals.get(base)
            return bool(local and local.type and offset and not 0 <= offset <= self._layout.size(local.type))
        if value.opcode in _KEEP_THE_ADDRESS or value.intrinsic:
            return isinstance(value.type, IntType) and value.type != self._layout.pointer_integer()
        is_offset = value.opcode in ("add", "or", "and") or (value.opcode == "sub" and sources == value.operands[:1])
        return not is_offset or len(sources) > 1
