"""Can the only block that uses a local read what it wrote the last time round? Changing the block invalidates it."""

from collections.abc import Iterable
from typing import NamedTuple

from splitter.ir.instructions import Instruction
from splitter.ir.intrinsics import MEMORY_COPIES, MEMORY_FILLS
from splitter.ir.layout import DataLayout
from splitter.ir.values import Integer, Value

from .addresses import Local
from .pointers import base_and_offset

# Past this many separate accesses the answer is yes, which is always safe, and keeps the work linear.
_MAX_SPANS = 256


class _Access(NamedTuple):
    """`span` is None if the bytes are not known."""

    span: range | None
    reads: bool
    writes: bool


def carries_contents(layout: DataLayout, local: Local, users: Iterable[Instruction]) -> bool:
    """`users` are in the order of their block."""
    everything = range(layout.size(local.type)) if local.type else range(0)
    certainly_written: list[range] = []
    possibly_written: set[range] = set()
    exposed: set[range] = set()
    for user in users:
        for span, reads, writes in [] if user in local.aliases else _accesses(layout, local, user):
            reached = everything if span is None else span
            if reads and not any(_covers(written, reached) for written in certainly_written):
                exposed.add(reached)
            if writes and (span is None or exposed):
                possibly_written.add(reached)
            if writes and span is not None:
                certainly_written = _joined(certainly_written, span)
        if max(len(certainly_written), len(exposed)) > _MAX_SPANS:
            return True
    return any(_overlap(read, write) for read in exposed for write in possibly_written)


def _accesses(layout: DataLayout, local: Local, user: Instruction) -> list[_Access]:
    def span(pointer: Value, size: int | None) -> range | None:
        base, offset = base_and_offset(layout, pointer)
        return None if base is not local.value or offset is None or size is None else range(offset, offset + size)

    if user.opcode == "load":
        return [_Access(span(user.pointer, layout.store_size(user.type)), True, False)]
    if user.opcode == "store":
        return [_Access(span(user.pointer, layout.store_size(user.value.type)), False, True)]
    if user.intrinsic in MEMORY_COPIES or user.intrinsic in MEMORY_FILLS:
        size = length.value if isinstance(length := user.length, Integer) else None
        found = [(user.source, True, False)] if user.intrinsic in MEMORY_COPIES else []
        found.append((user.destination, False, True))
        return [_Access(span(each, size), reads, writes) for each, reads, writes in found if each in local.aliases]
    if user.opcode == "icmp":
        return []
    accesses = []
    for argument, attributes in zip(user.arguments, user.form.argument_attributes, strict=True):
        if argument is local.value and local.type and any(each.startswith("sret") for each in attributes):
            accesses.append(_Access(range(layout.size(local.type)), False, True))
        elif argument in local.aliases:
            accesses.append(_Access(None, True, not any(each.startswith(("byval", "readonly")) for each in attributes)))
    return accesses or [_Access(None, True, True)]


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _covers(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def _joined(spans: list[range], new: range) -> list[range]:
    """No two of the result touch, if none of `spans` do."""
    apart = []
    for span in spans:
        if span.stop < new.start or new.stop < span.start:
            apart.append(span)
        else:
            new = range(min(span.start, new.start), max(span.stop, new.stop))
    return [*apart, new]
