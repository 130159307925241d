"""Texts, stored once each: compressed, by hash, in the database, so that workers need no shared disk."""

import bisect
import hashlib
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from weakref import WeakValueDictionary

from django.db import models

SECTION = 1 << 20  # characters, to the end of their last line
PACKED_PIECE = 1 << 15


@dataclass(frozen=True, eq=False)
class _Unpacked:
    text: str


#: By digest. The runs and checks of one case work at the same time, and need one copy of its text between them.
_in_use: "WeakValueDictionary[str, _Unpacked]" = WeakValueDictionary()


class Blob(models.Model):
    """Refer to one with `on_delete=PROTECT`: it is deleted when the last row that refers to it is."""

    digest = models.CharField(primary_key=True, max_length=64)
    size = models.BigIntegerField()  # in bytes, before compression
    lines = models.IntegerField()
    data = models.BinaryField()
    # Where unpacking can start, so that the end of a large text is as near as its top: a line's number and its offset.
    sections = models.JSONField()

    @classmethod
    def of(cls, text: str) -> Self:
        """An unsaved blob. Make it before the transaction that stores it: compressing a large one takes a while."""
        packer, digest = zlib.compressobj(1, wbits=-zlib.MAX_WBITS), hashlib.sha256()
        data, sections = io.BytesIO(), []
        size = newlines = 0
        for section, is_last in _sections(text):
            raw = section.encode("utf-8", "surrogateescape")
            sections.append([newlines + 1, data.tell()])
            data.write(packer.compress(raw) + packer.flush(zlib.Z_FINISH if is_last else zlib.Z_FULL_FLUSH))
            digest.update(raw)
            size += len(raw)
            newlines += raw.count(b"\n")
        lines = newlines + (bool(text) and not text.endswith("\n"))
        return cls(digest=digest.hexdigest(), size=size, lines=lines, data=data.getvalue(), sections=sections)

    @classmethod
    def store(cls, blobs: Iterable[Self | None]) -> None:
        """Call this in the transaction that saves the rows which refer to them."""
        distinct = {blob.digest: blob for blob in blobs if blob}
        # In one order everywhere, so that two transactions cannot each wait for the other's insert.
        cls._default_manager.bulk_create((distinct[digest] for digest in sorted(distinct)), ignore_conflicts=True)

    @property
    def text(self) -> str:
        return self._unpacked.text

    @cached_property
    def _unpacked(self) -> _Unpacked:
        unpacked = _in_use.get(self.digest)
        if unpacked is None:
            raw = zlib.decompress(self.data, -zlib.MAX_WBITS, bufsize=self.size)
            unpacked = _in_use.setdefault(self.digest, _Unpacked(raw.decode("utf-8", "surrogateescape")))
        return unpacked

    def section_of(self, line: int) -> tuple[int, int]:
        first_line, offset = self.sections[bisect.bisect(self.sections, line, lo=1, key=lambda each: each[0]) - 1]
        return first_line, offset

    def pieces(self, offset: int = 0) -> Iterator[bytes]:
        """The text from a section's offset on, in pieces that end anywhere."""
        packed = memoryview(self.data)
        unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
        for start in range(offset, len(packed), PACKED_PIECE):
            yield unpacker.decompress(packed[start : start + PACKED_PIECE])


def _sections(text: str) -> Iterator[tuple[str, bool]]:
    """Each, and whether it is the last. One at a time, so that a large text is never copied whole."""
    start = 0
    while end := text.find("\n", start + SECTION) + 1:
        yield text[start:end], False
        start = end
    yield text[start:], True
