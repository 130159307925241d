"""string.h"""

from __future__ import annotations

from typing import TYPE_CHECKING

from splitter.ir.types import I8

from ..data import Datum, known
from .model import Model

if TYPE_CHECKING:
    from ..machine import Machine


def _length(size: Datum) -> int:
    return known(size, "takes for a length")


def _order(left: bytes, right: bytes) -> int:
    return (left > right) - (left < right)


def _memcpy(machine: Machine, target: Datum, source: Datum, size: Datum) -> Datum:
    machine.memory.copy(target, source, _length(size))
    machine.charge(size)
    return target


def _memset(machine: Machine, target: Datum, byte: Datum, size: Datum) -> Datum:
    if _length(size):
        allocation, offset = machine.memory.reach(target, size, "writes")
        allocation.put(offset, bytes([known(byte, "fills memory with") & 0xFF]) * size)
        machine.charge(size)
    return target


def _memcmp(machine: Machine, left: Datum, right: Datum, size: Datum) -> int:
    machine.charge(_length(size))
    return _order(machine.memory.defined_bytes(left, size), machine.memory.defined_bytes(right, size))


def _memchr(machine: Machine, start: Datum, byte: Datum, size: Datum) -> int:
    for address in range(known(start, "searches"), start + _length(size)):
        machine.steps_left -= 1
        if known(machine.memory.load(address, I8), "searches") == known(byte, "searches for") & 0xFF:
            return address
    return 0


def _strchr(machine: Machine, start: Datum, byte: Datum) -> int:
    return _memchr(machine, start, byte, _strlen(machine, start) + 1)


def _strlen(machine: Machine, text: Datum) -> int:
    length = len(machine.memory.string(text))
    machine.charge(length)
    return length


def _strcmp(machine: Machine, left: Datum, right: Datum, size: Datum = 1 << 30) -> int:
    return _order(machine.memory.string(left, _length(size)), machine.memory.string(right, size))


def _strcpy(machine: Machine, target: Datum, source: Datum) -> Datum:
    return _memcpy(machine, target, source, _strlen(machine, source) + 1)


def _stpcpy(machine: Machine, target: Datum, source: Datum) -> Datum:
    return _strcpy(machine, target, source) + _strlen(machine, target)


MODELS: dict[str, Model] = {
    "memcpy": _memcpy,
    "memmove": _memcpy,
    "memset": _memset,
    "memcmp": _memcmp,
    "bcmp": _memcmp,
    "memchr": _memchr,
    "strchr": _strchr,
    "strlen": _strlen,
    "strcmp": _strcmp,
    "strncmp": _strcmp,
    "strcpy": _strcpy,
    "stpcpy": _stpcpy,
}
