"""How large a file may be, for corosplit and for corotriage."""

import os
from typing import BinaryIO

from .ir.errors import IRError

MEGABYTE = 1 << 20
DEFAULT_FILE_SIZE = 128 * MEGABYTE


def file_size_limit() -> int:
    """In bytes, as the setting gives it. Raises ValueError if that is no number."""
    setting = os.environ.get("COROTRIAGE_FILE_MB")
    return int(float(setting) * MEGABYTE) if setting else DEFAULT_FILE_SIZE


def in_megabytes(size: int) -> str:
    return f"{size / MEGABYTE:.4g} MB"


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise IRError(f"the file is larger than the limit of {in_megabytes(limit)}")


def read_limited(file: BinaryIO, limit: int) -> bytes:
    """A file that is too large is not read, and a pipe or a device, which has no size, only up to the limit."""
    if file.seekable():
        start = file.tell()
        require_size(file.seek(0, os.SEEK_END) - start, limit)
        file.seek(start)
    data = file.read(limit + 1)
    require_size(len(data), limit)
    return data
