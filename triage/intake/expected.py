"""What someone says that a program should print."""

import webencodings

from splitter.ir.errors import IRError

LONGEST = 1 << 20


def read(data: bytes) -> str:
    """Raises IRError."""
    if len(data) > LONGEST:
        raise IRError(f"the expected output is longer than the limit of {LONGEST:,} bytes")
    text: str = webencodings.decode(data, "utf-8", "replace")[0]
    return text
