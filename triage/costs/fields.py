"""Which values does a frame hold, and where? Read from the ramp as coro-split leaves it, which still has the body.

    %a.reload.addr = getelementptr inbounds %f.Frame, ptr %3, i32 0, i32 6      ; the local %a is field 6
    %n.spill.addr = getelementptr inbounds i8, ptr %3, i64 168                  ; from LLVM 23: %n is at offset 168
    store i32 %n, ptr %n.spill.addr, align 4

A function's text does not have the frame's type. So up to LLVM 22 each field is taken to follow the one before it as
closely as its alignment allows, and the caller checks that this adds up to the frame's size.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from splitter.ir.layout import align_up
from splitter.ir.module import Module
from splitter.ir.names import NAME
from splitter.ir.types import PTR
from triage.outputs.names import HEADER, INDEX, INDEX_ADDRESS, SPILL_ADDRESS, is_spill_or_reload, value_behind

from .bodies import PrintedFunction

_ADDRESS = re.compile(r"getelementptr [^,]*, ptr[^,]*, (?:i32 0, i32 (\d+)|i\d+ (\d+)(?:$|, !))")
_ALLOCA = re.compile(r"alloca (.*?)(?:, i\d+ (\d+))?, align (\d+)")
_STORE = re.compile(rf"  store (.*?) (%{NAME}|\S+), ptr[^,]* (%{NAME}), align (\d+)")
_PROMISE = re.compile(rf"@llvm\.coro\.id\(i32 \d+, ptr [^,%]*(%{NAME}),")
_WHAT_SPLITTING_CHANGES = re.compile(r"%\d+|\.reload(?:\.addr)?\d*|, !.*| #\d+")


class Held(NamedTuple):
    """`ref` is the value before splitting, or one of HEADER and INDEX. It is empty if it cannot be traced."""

    ref: str
    size: int
    align: int
    is_local: bool = False


class Field(NamedTuple):
    offset: int
    held: list[Held]  # the largest first

    @property
    def size(self) -> int:
        return self.held[0].size


def fields_of(before: PrintedFunction, after: PrintedFunction, types: Module) -> list[Field]:
    """`types` is any module that defines the structs. Raises IRError."""
    addresses: dict[str, int] = {}
    is_by_offset = False
    for ref in after.definitions.keys() - before.definitions.keys():
        is_ours = is_spill_or_reload(ref) or INDEX_ADDRESS.fullmatch(ref)
        if is_ours and (found := _ADDRESS.match(after.definition(ref))):
            addresses[ref], is_by_offset = int(found[1] or found[2]), bool(found[2])
    in_order = sorted(addresses, key=after.definitions.__getitem__)

    held: dict[int, dict[str, Held]] = defaultdict(dict)
    first_stores = {store[3]: store for store in map(_STORE.match, reversed(after.lines)) if store}
    for ref in in_order:
        if (SPILL_ADDRESS.search(ref) or INDEX_ADDRESS.fullmatch(ref)) and ref in first_stores:
            value = _stored(first_stores[ref], before, after, types)
            held[addresses[ref]][value.ref] = value
    spilled = set(held)
    locals_ = _locals(before, types)
    unnamed = sorted((ref for ref in locals_ if ref[1:].isdigit()), key=lambda ref: -locals_[ref].size)
    for ref in in_order:
        if addresses[ref] not in spilled:
            local = value_behind(ref) or (unnamed.pop(0) if unnamed else "")  # LLVM takes the largest first
            if local in locals_:
                held[addresses[ref]][local] = locals_[local]
    if not held:
        return []

    pointer = types.layout.size(PTR)
    promise = next((locals_.get(found[1]) for line in before.lines if (found := _PROMISE.search(line))), None)
    if promise and not any(promise.ref in each for each in held.values()):  # nothing uses it
        held[align_up(2 * pointer, promise.align) if is_by_offset else 2].setdefault(promise.ref, promise)

    fields = [Field(number * pointer, [Held(name, pointer, pointer)]) for number, name in enumerate(HEADER)]
    for number in sorted(filter(held.__getitem__, held)):
        sharers = sorted(held[number].values(), key=lambda each: -each.size)
        following = align_up(fields[-1].offset + fields[-1].size, max(each.align for each in sharers))
        fields.append(Field(number if is_by_offset else following, sharers))
    return _with_index(fields)


def _with_index(fields: list[Field]) -> list[Field]:
    """A coroutine that never suspends has an index too, which nothing stores. LLVM puts it in the first gap."""
    if any(each.ref == INDEX for field in fields for each in field.held):
        return fields
    starts = {field.offset for field in fields}
    gap = next(field.offset + field.size for field in fields if field.offset + field.size not in starts)
    return sorted([*fields, Field(gap, [Held(INDEX, 1, 1)])], key=lambda field: field.offset)


def size_of(fields: list[Field]) -> int:
    alignment = max(each.align for field in fields for each in field.held)
    return align_up(fields[-1].offset + fields[-1].size, alignment)


def _locals(before: PrintedFunction, types: Module) -> dict[str, Held]:
    found = {}
    for ref in before.definitions:
        if alloca := _ALLOCA.match(before.definition(ref)):
            size = types.layout.size(types.parse_type(alloca[1])) * int(alloca[2] or 1)
            found[ref] = Held(ref, size, int(alloca[3]), is_local=True)
    return found


def _stored(store: re.Match[str], before: PrintedFunction, after: PrintedFunction, types: Module) -> Held:
    address = store[3]
    ref = INDEX if INDEX_ADDRESS.fullmatch(address) else value_behind(address) or _numbered(store[2], before, after)
    return Held(ref, types.layout.size(types.parse_type(store[1])), int(store[4]))


def _numbered(ref: str, before: PrintedFunction, after: PrintedFunction) -> str:
    """Splitting renumbers the values that have no name. One is known by its instruction, if no other reads the same."""
    wanted = _WHAT_SPLITTING_CHANGES.sub("", after.definition(ref))
    opcode = wanted.partition(" ")[0]
    alike = [
        each
        for each in before.definitions
        if each[1:].isdigit()
        and (text := before.definition(each)).startswith(opcode)
        and _WHAT_SPLITTING_CHANGES.sub("", text) == wanted
    ]
    return alike[0] if len(alike) == 1 else ""
