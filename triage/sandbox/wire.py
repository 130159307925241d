"""What a warm child and its parent say to each other: messages of a few parts, each behind its kind and length.

The first part says what the message is, and the others are a call's arguments or its result. A text travels as it is,
since it may be a whole module. All else is JSON, because unpickling a child's answer would let the child run code in
the parent.
"""

import functools
import math
import struct
import typing
from collections.abc import Callable, Sequence
from io import BufferedIOBase
from typing import Any, NamedTuple

import msgspec

from . import streams

PART_HEAD = struct.Struct("<cQ")
TEXT, BYTES, JSON = b"t", b"b", b"j"
#: Starts a line of the child's standard error that says how far the call has come.
PROGRESS = b"progress: "


#: A value as it has arrived. JSON stays `Raw`, since only the function says what its type is.
Part = str | bytes | msgspec.Raw


class Packed(NamedTuple):
    """A value that is ready to be sent: nothing about it can fail in the middle of a message."""

    kind: bytes
    content: bytes | str  # only ASCII is left as text


class Request(msgspec.Struct):
    module: str
    function: str
    native: bool
    seconds: float
    library: str = ""  # what a native call uses, if not llvmlite
    in_copy: bool = False  # as a native call always is
    imports: tuple[str, ...] = ()  # before the copy is made
    reports: bool = False  # whether the function is to get a `progress`


class Returned(msgspec.Struct, tag=True):
    """The result follows."""


class Rejected(msgspec.Struct, tag=True):
    """An IRError. `classes` names its class and that class's bases, as `module:name`."""

    classes: list[str]
    message: str
    line: int
    column: int


class Raised(msgspec.Struct, tag=True):
    message: str
    traceback: str
    frames: tuple[str, ...]


class OutOfMemory(msgspec.Struct, tag=True):
    pass


class Died(msgspec.Struct, tag=True):
    """The copy of the child that made a native call ended without an answer."""

    status: int


Reply = Returned | Rejected | Raised | OutOfMemory | Died


def pack(value: object) -> Packed:
    if type(value) is str:
        return Packed(TEXT, value if value.isascii() else value.encode())
    if type(value) is bytes:
        return Packed(BYTES, value)
    return Packed(JSON, msgspec.json.encode(value))


def unpack(part: Part, kind: Any) -> Any:
    """Raises msgspec.DecodeError if it is not of that type."""
    return msgspec.json.decode(part, type=kind) if isinstance(part, msgspec.Raw) else msgspec.convert(part, kind)


def pack_result(value: Any, kind: Any) -> list[Packed]:
    """Each member of a plain tuple is a part of its own, so a function can give a large text and a few facts."""
    return [pack(member) for member in value] if _members(kind) else [pack(value)]


def unpack_result(parts: Sequence[Part], kind: Any) -> Any:
    members = _members(kind)
    if len(parts) != (len(members) or 1):
        raise msgspec.DecodeError(f"it has {len(parts)} parts")
    return tuple(map(unpack, parts, members)) if members else unpack(parts[0], kind)


def _members(kind: Any) -> tuple[Any, ...]:
    members = typing.get_args(kind) if typing.get_origin(kind) is tuple else ()
    return () if ... in members else members


def send(stream: BufferedIOBase, message: Sequence[Packed]) -> None:
    stream.write(bytes([len(message)]))
    for kind, content in message:
        stream.write(PART_HEAD.pack(kind, len(content)))
        streams.write(stream, content)
    stream.flush()


def receive(stream: BufferedIOBase, most: float = math.inf) -> list[Part]:
    """Raises EOFError if the other side has gone, MemoryError past `most` bytes, and ValueError for broken text."""
    message: list[Part] = []
    for _ in range(streams.read(stream, 1)[0]):
        kind, length = PART_HEAD.unpack(streams.read(stream, PART_HEAD.size))
        most -= length
        if most < 0:
            raise MemoryError
        if kind == TEXT:
            message.append(streams.read_text(stream, length))
        elif kind == BYTES:
            message.append(streams.read(stream, length))
        else:
            message.append(msgspec.Raw(streams.read(stream, length)))
    return message


@functools.cache
def annotations(function: Callable[..., Any]) -> tuple[list[Any], Any]:
    """The types of a function's parameters, in order, and of its result."""
    hints = typing.get_type_hints(function)
    result = hints.pop("return")
    return list(hints.values()), result
