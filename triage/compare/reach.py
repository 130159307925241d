"""Which slots does code find by their offsets, rather than by their fields? Those cannot move and mean the same.

    %y = getelementptr i8, ptr %frame, i64 24           ; from the frame
    %y = getelementptr i64, ptr %x.addr, i64 1          ; from another slot
    load i128, ptr %x.addr                              ; by an access that is wider than its slot

The frame's address is followed through phis, casts, calls, returns and the variables that it is stored in. Once it is
in other memory, any pointer that is loaded from such memory may be the frame. Of those only a fixed offset counts, and
not the field of a struct, which is another object's. It is not followed into functions that the module only declares.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from splitter.analysis.pointers import step_of
from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import CALLS, CASTS, Instruction
from splitter.ir.intrinsics import MEMORY_COPIES, MEMORY_FILLS
from splitter.ir.module import Module
from splitter.ir.symbols import globals_in
from splitter.ir.types import PTR, StructType
from splitter.ir.values import Global, Integer, Value
from triage.outputs.coroutines import SplitCoroutine
from triage.outputs.frames import Slot
from triage.outputs.names import HEADER

_LOWERED_CORO_PROMISE = re.compile(r"getelementptr inbounds i8, ptr [^,\n]+, i32 -?(\d{1,9})")
_COPIES = CASTS | {"phi", "select", "freeze", "insertvalue", "extractvalue"}


class _Pointer(NamedTuple):
    """`offset` is from the start of the frame. `home` is the slot whose address it was made from."""

    function: Function
    ref: str
    offset: int = 0
    home: Slot | None = None
    is_certain: bool = True


class Reach:
    def __init__(self, module: Module, text: str) -> None:
        self._module = module
        self._text = text
        self._users: dict[Function, dict[str, list[Instruction]]] = {}

    def fixed_slots(self, coroutine: SplitCoroutine) -> set[int]:
        """By their fields."""
        slots = list(coroutine.layout.slots.values())
        try:
            ranges = set(self._ranges(coroutine))
        except IRError:
            return {slot.field for slot in slots}
        fixed = {
            each.field for each in slots for at, end in ranges if at < each.offset + each.size and each.offset < end
        }
        if coroutine.has_header:
            promises = [each.field for each in slots if "promise" in f"{each.type}{each.values}".lower()]
            fixed.update(range(len(HEADER)), promises[:1])
            fixed.update(each.field for each in slots if each.size and each.offset in self._promise_offsets)
        return fixed

    @cached_property
    def _promise_offsets(self) -> set[int]:
        return {int(offset) for offset in _LOWERED_CORO_PROMISE.findall(self._text)}

    @cached_property
    def _mentions(self) -> dict[str, list[Function]]:
        mentions = defaultdict(list)
        for function in self._module.definitions:
            for ref in globals_in(function.source):
                mentions[ref].append(function)
        return mentions

    def _uses(self, function: Function, ref: str) -> Iterator[tuple[Function, Instruction]]:
        for where in self._mentions.get(ref, ()) if ref[0] == "@" else [function]:
            if where not in self._users:
                self._users[where] = defaultdict(list)
                for value, users in where.users().items():
                    self._users[where][value.ref] += users
            yield from ((where, user) for user in self._users[where].get(ref, ()))

    def _ranges(self, coroutine: SplitCoroutine) -> Iterator[tuple[int, int]]:
        """The bytes that are reached other than within a slot through its own address, and the slots they are from."""
        slots, whole = coroutine.layout.slots, coroutine.layout.size
        waiting = []
        for function, (frames, fields) in coroutine.addresses.items():
            if any("@" in frame and frame[0] != "%" for frame in frames):
                yield 0, whole  # constant expressions may address it too
            waiting += [_Pointer(function, frame) for frame in frames]
            waiting += [_Pointer(function, ref, slots[n].offset, slots[n]) for ref, n in fields.items() if n in slots]
        seen, has_escaped = set(waiting), False
        while waiting:
            pointer = waiting.pop()
            home = pointer.home
            for function, user in self._uses(pointer.function, pointer.ref):
                if function in coroutine.addresses and user.ref in coroutine.addresses[function].fields:
                    continue
                if (
                    not pointer.is_certain
                    and user.opcode == "getelementptr"
                    and isinstance(user.form.element_type, StructType)
                ):
                    continue
                step, size = self._extent(user, pointer)
                start = pointer.offset + step
                if size is None:
                    yield (0, whole if pointer.is_certain else 0)  # or any array would pin every slot
                elif size and not (home and home.offset <= start and start + size <= home.offset + home.size):
                    yield start, start + size
                    yield (home.offset, home.offset + 1) if home else (0, 0)
                if user.opcode in ("getelementptr", "add"):
                    onward = (
                        [pointer._replace(function=function, ref=user.ref, offset=start)] if 0 <= start < whole else []
                    )
                elif home or start:
                    onward = []
                else:
                    copies = self._copies(function, user, pointer.ref)
                    onward = [each._replace(is_certain=pointer.is_certain) for each in copies]
                    if not has_escaped and self._lets_escape(function, user, pointer.ref):
                        has_escaped = True
                        onward += self._pointers_from_memory
                waiting += [each for each in onward if each not in seen]
                seen.update(onward)

    def _lets_escape(self, function: Function, user: Instruction, ref: str) -> bool:
        if user.opcode == "store" and user.value.ref == ref:
            return not self._is_variable(function, user.pointer)
        return user.opcode in ("atomicrmw", "cmpxchg") and user.pointer.ref != ref

    def _is_variable(self, function: Function, address: Value) -> bool:
        """An alloca or a global that is only ever loaded and stored, so that all who read it are known."""
        if not (isinstance(address, Global) or (isinstance(address, Instruction) and address.opcode == "alloca")):
            return False
        return all(
            user.intrinsic.startswith("lifetime.")
            or user.opcode in ("load", "debug")
            or (user.opcode == "store" and user.value.ref != address.ref)
            for _, user in self._uses(function, address.ref)
        )

    @cached_property
    def _pointers_from_memory(self) -> list[_Pointer]:
        """Those that are loaded from anything but a variable."""
        return [
            _Pointer(function, each.ref, is_certain=False)
            for function in self._module.definitions
            for each in function.instructions()
            if each.type == PTR
            if each.opcode == "load" and not self._is_variable(function, each.pointer)
        ]

    def _extent(self, user: Instruction, pointer: _Pointer) -> tuple[int, int | None]:
        """How far from the pointer an instruction reaches, and how many bytes; None if that may be any."""
        layout, home = self._module.layout, pointer.home
        if user.opcode == "add":
            return (user.right.value, 1) if isinstance(user.right, Integer) else (0, None)
        if user.opcode == "getelementptr":
            if (step := step_of(layout, user)) is not None:
                return step, 1 if step else 0
            is_within = isinstance(user.indices[0], Integer) or (
                home and layout.size(user.form.element_type) < home.size
            )
            return 0, 0 if home and is_within else None
        if user.opcode in ("load", "store", "atomicrmw", "cmpxchg") and user.pointer.ref == pointer.ref:
            return 0, layout.store_size(user.type if user.opcode == "load" else user.value.type)
        if user.intrinsic in MEMORY_COPIES or user.intrinsic in MEMORY_FILLS:
            length = user.length
            return 0, length.value if isinstance(length, Integer) else 0 if home else None
        return 0, 0

    def _copies(self, function: Function, user: Instruction, ref: str) -> Iterator[_Pointer]:
        if user.opcode in _COPIES:
            yield _Pointer(function, user.ref)
        elif user.opcode == "store" and user.value.ref == ref:
            loads = self._uses(function, user.pointer.ref)
            yield from (_Pointer(where, load.ref) for where, load in loads if load.opcode == "load")
        elif user.opcode == "ret":
            calls = self._uses(function, function.ref)
            yield from (_Pointer(where, call.ref) for where, call in calls if call.opcode in CALLS and call.ref)
        elif user.opcode in CALLS and (callee := self._module.function(user.callee.ref)) and callee.blocks:
            passed = zip(user.arguments, callee.header.arguments, strict=False)
            yield from (_Pointer(callee, parameter.ref) for argument, parameter in passed if argument.ref == ref)
