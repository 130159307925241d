"""Which values are a coroutine's frame, and which the addresses of its slots? Found without parsing any function.

    %x.reload.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 2      ; up to LLVM 22: field 2
    %x.reload.addr = getelementptr inbounds i8, ptr %frame, i64 16                  ; from 23, or optimised: field 16

So where a frame has no type, a slot's offset serves as the number of its field.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from splitter.ir.function import Function
from splitter.ir.names import NAME, bare, canonical

from .names import ASYNC_FRAME, SWITCH_CLONES, is_spill_or_reload

_FIELD = re.compile(
    rf"(%{NAME}) ?= ?getelementptr [a-z ]*(%{NAME}), ptr(?: addrspace\(\d+\))? ([^,\n]+), i\d+ 0, i32 (\d{{1,9}})"
)
_BYTES = re.compile(rf"(%{NAME}) ?= ?getelementptr [a-z ]*i8, ptr(?: addrspace\(\d+\))? ([^,\n]+), i\d+ (\d{{1,18}})")
_FIRST_ARGUMENT = re.compile(rf"\(ptr [^%]*(%{NAME})")
_STORED_FUNCTION = re.compile(rf"store ptr(?: addrspace\(\d+\))? (@{NAME}), ptr (%{NAME}|\w+)")


class Addresses(NamedTuple):
    """Within one function, by their refs."""

    frames: set[str]
    fields: dict[str, int]


def by_type(type_name: str, users: Iterable[Function], functions: Mapping[str, Function]) -> dict[Function, Addresses]:
    """`users` mention the type. `functions` are the coroutine's own, by what each adds to its name."""
    found = {function: Addresses(set(), {}) for function in users}
    for function, (frames, fields) in found.items():
        for ref, stepped_over, frame, number in _FIELD.findall(function.source):
            if canonical(stepped_over) == type_name:
                frames.add(canonical(frame))
                fields[canonical(ref)] = int(number)
    for suffix, function in functions.items():
        if suffix in SWITCH_CLONES:
            found.setdefault(function, Addresses(set(), {})).frames.update(_first_argument(function))
    return found


def by_offset_in_switch_abi(name: str, functions: Mapping[str, Function]) -> dict[Function, Addresses]:
    """The frame is what a clone is given, and what the ramp stores the resume function in."""
    found = {}
    for suffix, function in functions.items():
        stores = _STORED_FUNCTION.findall(function.source)
        frames = {canonical(frame) for stored, frame in stores if bare(stored) == f"{name}.resume"}
        frames.update(_first_argument(function) if suffix in SWITCH_CLONES else ())
        found[function] = _within(frames, _offsets(function))
    return found


def by_offset_in_other_abis(functions: Mapping[str, Function]) -> dict[Function, Addresses]:
    """Spills give the frame away. So does a local that a continuation finds in its buffer, or behind it."""
    offsets = {function: _offsets(function) for function in functions.values()}
    locals_: set[tuple[str, int]] = set()
    found = {}
    for suffix, function in sorted(functions.items(), reverse=True):  # the ramp comes last
        bases = [base for ref, base, _ in offsets[function] if is_spill_or_reload(ref) or ASYNC_FRAME.fullmatch(base)]
        if not suffix:
            bases += [base for ref, base, offset in offsets[function] if (ref, offset) in locals_]
        elif not bases and "swiftasync" not in function.header_source:
            buffer = _first_argument(function)
            behind = [re.findall(rf"(%{NAME}) = load ptr, ptr {re.escape(each)},", function.source) for each in buffer]
            bases = [base for _, base, _ in offsets[function][:1] if base in buffer or [base] in behind]
        found[function] = _within(set(bases), offsets[function])
        locals_.update(each for each in found[function].fields.items() if not each[0][1].isdigit())
    return found


def _first_argument(function: Function) -> list[str]:
    return [canonical(ref) for ref in _FIRST_ARGUMENT.findall(function.header_source)[:1]]


def _offsets(function: Function) -> list[tuple[str, str, int]]:
    return [(canonical(ref), canonical(base), int(offset)) for ref, base, offset in _BYTES.findall(function.source)]


def _within(frames: set[str], offsets: list[tuple[str, str, int]]) -> Addresses:
    return Addresses(frames, {ref: offset for ref, base, offset in offsets if base in frames})
