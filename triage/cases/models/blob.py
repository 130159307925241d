"""Texts, stored once each: compressed, by hash, in the database, so that workers need no shared disk."""

import hashlib
import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from django.db import connection, models


class Blob(models.Model):
    """Refer to one with `on_delete=PROTECT`: it is deleted when the last row that refers to it is."""

    digest = models.CharField(primary_key=True, max_length=64)
    size = models.BigIntegerField()  # in bytes, before compression
    lines = models.IntegerField()
    data = models.BinaryField()

    @classmethod
    def of(cls, text: str) -> Self:
        """An unsaved blob. Make it before the transaction that stores it: compressing a large one takes a while."""
        raw = text.encode("utf-8", "surrogateescape")
        lines = raw.count(b"\n") + (bool(raw) and not raw.endswith(b"\n"))
        return cls(digest=hashlib.sha256(raw).hexdigest(), size=len(raw), lines=lines, data=zlib.compress(raw, 1))

    @classmethod
    def store(cls, blobs: Iterable[Self | None]) -> None:
        """Call this in the transaction that saves the rows which refer to them."""
        distinct = {blob.digest: blob for blob in blobs if blob}
        # In one order everywhere, so that two transactions cannot each wait for the other's insert.
        rows = [(digest, blob.size, blob.lines, bytes(blob.data)) for digest, blob in sorted(distinct.items())]
        with connection.cursor() as cursor:  # bulk_create takes five times as long, for each run
            cursor.executemany(
                "INSERT INTO cases_blob (digest, size, lines, data) VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
                rows,
            )

    @cached_property
    def text(self) -> str:
        return zlib.decompress(self.data).decode("utf-8", "surrogateescape")
