"""Texts, stored once each: compressed, by hash, in the database, so that workers need no shared disk."""

import bisect
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

from django.db import models

SECTION = 1 << 20  # bytes of text, to the end of their last line
PACKED_PIECE = 1 << 15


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
        raw = text.encode("utf-8", "surrogateescape")
        packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
        data, sections = bytearray(), [[1, 0]]
        start = 0
        while end := raw.find(b"\n", start + SECTION) + 1:
            data += packer.compress(raw[start:end]) + packer.flush(zlib.Z_FULL_FLUSH)
            sections.append([sections[-1][0] + raw.count(b"\n", start, end), len(data)])
            start = end
        data += packer.compress(raw[start:]) + packer.flush()
        lines = sections[-1][0] - 1 + raw.count(b"\n", start) + (bool(raw) and not raw.endswith(b"\n"))
        digest = hashlib.sha256(raw).hexdigest()
        return cls(digest=digest, size=len(raw), lines=lines, data=bytes(data), sections=sections)

    @classmethod
    def store(cls, blobs: Iterable[Self | None]) -> None:
        """Call this in the transaction that saves the rows which refer to them."""
        distinct = {blob.digest: blob for blob in blobs if blob}
        # In one order everywhere, so that two transactions cannot each wait for the other's insert.
        cls._default_manager.bulk_create((distinct[digest] for digest in sorted(distinct)), ignore_conflicts=True)

    @cached_property
    def text(self) -> str:
        return zlib.decompress(self.data, -zlib.MAX_WBITS).decode("utf-8", "surrogateescape")

    def section_of(self, line: int) -> tuple[int, int]:
        first_line, offset = self.sections[bisect.bisect(self.sections, line, lo=1, key=lambda each: each[0]) - 1]
        return first_line, offset

    def pieces(self, offset: int = 0) -> Iterator[bytes]:
        """The text from a section's offset on, in pieces that end anywhere."""
        packed = memoryview(self.data)
        unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
        for start in range(offset, len(packed), PACKED_PIECE):
            yield unpacker.decompress(packed[start : start + PACKED_PIECE])
