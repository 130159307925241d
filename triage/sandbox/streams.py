"""Texts into and out of files and sockets, slice by slice: a module may be too large to be held twice."""

import codecs
from io import BufferedIOBase
from typing import IO

Stream = BufferedIOBase | IO[bytes]

SLICE = 1 << 20


def write(stream: Stream, content: str | bytes) -> None:
    if isinstance(content, bytes):
        stream.write(content)
    else:
        for start in range(0, len(content), SLICE):
            stream.write(content[start : start + SLICE].encode())


def read(stream: Stream, length: int) -> bytes:
    """Raises EOFError if there is less."""
    content = stream.read(length)
    if len(content) < length:
        raise EOFError
    return content


def read_text(stream: Stream, length: int, errors: str = "strict") -> str:
    """The same, for so many bytes of UTF-8."""
    if length <= SLICE:
        return read(stream, length).decode(errors=errors)
    decoder = codecs.getincrementaldecoder("utf-8")(errors)
    text = ""
    for left in range(length, 0, -SLICE):
        # CPython lets a string that has one name grow in place, where `join` would need all of its parts at once.
        text += decoder.decode(read(stream, min(left, SLICE)), final=left <= SLICE)
    return text
