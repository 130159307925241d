"""A file's bytes as text, and stretches of it that know their lines."""

import re
from typing import NamedTuple

import webencodings

from splitter.ir.errors import IRError

COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")  # from a terminal or a CI log
BITCODE_MAGIC = b"BC\xc0\xde"
WRAPPED_BITCODE_MAGIC = b"\xde\xc0\x17\x0b"  # Apple's targets put a header before the bitcode
ARCHIVES = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2"}


class Content(NamedTuple):
    """A stretch of a file."""

    text: str
    first_line: int = 1
    notes: tuple[str, ...] = ()

    def part(self, start: int, end: int, note: str = "") -> "Content":
        return Content(self.text[start:end], self.line_at(start), (*self.notes, note) if note else self.notes)

    def line_at(self, position: int) -> int:
        return self.first_line + self.text.count("\n", 0, position)


def decode(data: bytes) -> Content:
    for magic, kind in ARCHIVES.items():
        if data.startswith(magic):
            raise IRError(f"this is a {kind} archive: unpack it first")
    try:
        text, _ = webencodings.decode(data, "utf-8", "surrogateescape")
    except UnicodeDecodeError as error:
        raise IRError(f"the file starts as UTF-16, but is damaged: {error.reason}") from None
    content = Content(COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a"))
    if (zero := content.text.find("\0")) >= 0:
        raise IRError(
            "this is neither text nor bitcode: it holds a zero byte. If it is UTF-16 or UTF-32, save it as UTF-8",
            content.line_at(zero),
        )
    return content


def is_bitcode(data: bytes) -> bool:
    return data.startswith((BITCODE_MAGIC, WRAPPED_BITCODE_MAGIC))


def listed(lines: list[int]) -> str:
    return ", ".join(map(str, lines))
