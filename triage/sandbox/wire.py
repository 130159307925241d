"""What a warm child and its parent say to each other: JSON messages, each behind its length.

JSON, because unpickling a child's answer would let the child run code in the parent.
"""

import functools
import struct
import typing
from collections.abc import Callable
from io import BufferedIOBase
from typing import Any, Generic, TypeVar

import msgspec

Argument = TypeVar("Argument")

LENGTH = struct.Struct("<Q")
#: Starts a line of the child's standard error that says how far the call has come.
PROGRESS = b"progress: "


class Request(msgspec.Struct, Generic[Argument]):
    """The child reads the arguments as `Raw`, since only the function says what their types are."""

    module: str
    function: str
    arguments: list[Argument]
    native: bool
    seconds: float
    library: str = ""  # what a native call uses, if not llvmlite
    in_copy: bool = False  # as a native call always is
    reports: bool = False  # whether the function is to get a `progress`


class Returned(msgspec.Struct, tag=True):
    value: msgspec.Raw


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


def send(stream: BufferedIOBase, message: bytes) -> None:
    stream.write(LENGTH.pack(len(message)))
    stream.write(message)
    stream.flush()


def receive(stream: BufferedIOBase, most: int | None = None) -> bytes:
    """Raises EOFError if the other side has gone, and MemoryError for a message longer than `most`."""
    head = stream.read(LENGTH.size)
    if len(head) < LENGTH.size:
        raise EOFError
    (length,) = LENGTH.unpack(head)
    if most is not None and length > most:
        raise MemoryError
    message = stream.read(length)
    if len(message) < length:
        raise EOFError
    return message


@functools.cache
def annotations(function: Callable[..., Any]) -> tuple[list[Any], Any]:
    """The types of a function's parameters, in order, and of its result."""
    hints = typing.get_type_hints(function)
    result = hints.pop("return")
    return list(hints.values()), result
