"""What waitress does with a body that it should not, or cannot, keep.

It spools each body to disk before the application sees the request. Left to itself it hangs up on one that is too large
or finds no room, and a client that is still sending then sees a broken connection, not the reason.
"""

from contextlib import suppress
from typing import Any

from django.conf import settings
from waitress.buffers import OverflowableBuffer
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from triage.web.errors import Refusal, outage, too_large


class Refused(Error):
    """In the API's shape, whoever asked."""

    def __init__(self, refusal: Refusal) -> None:
        self._refusal = refusal

    def to_response(self, ident: str | None = None) -> Any:
        status = self._refusal.status
        return f"{status.value} {status.phrase}", [("Content-Type", "application/json")], self._refusal.json().content


class Spool(OverflowableBuffer):
    """Once it has a refusal, it throws the rest away."""

    refusal: Refusal | None = None

    def append(self, data: bytes) -> None:
        if self.refusal is None:
            try:
                super().append(data)
            except OSError as error:
                self.refusal = outage(error)

    def close(self) -> None:
        with suppress(OSError):  # closing a file tries the failed write again
            super().close()


class Parser(HTTPRequestParser):
    _spool: Spool | None = None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = self._spool = Spool(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self._spool is None:
            return consumed
        if max(self.content_length, self.body_bytes_received) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self._spool.refusal = too_large()
            if self.expect_continue:  # the client is waiting to hear whether to send it
                self.expect_continue, self.completed = False, True
        if self.completed and self._spool.refusal:
            self.error = Refused(self._spool.refusal)
        return consumed
