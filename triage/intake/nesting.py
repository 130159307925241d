"""Refuses IR that is nested too deeply, without parsing it."""

import re
from itertools import accumulate

from splitter.ir.errors import IRError
from splitter.ir.strings import COMMENT, STRING

STRING_OR_COMMENT = re.compile(f"{STRING}?|{COMMENT}".encode())  # the last string may be cut short
BRACKET = re.compile(STRING_OR_COMMENT.pattern + rb"|([(\[{<])|([)\]}>])")
STEPS = bytes.maketrans(b"([{<)]}>", b"\x01\x01\x01\x01\xff\xff\xff\xff")  # as signed bytes: one in, one out
PLAIN = bytes(set(range(256)) - set(b'([{<)]}>";\n'))


def check_nesting(text: str, deepest: int, first_line: int = 1) -> None:
    """Parsers recurse into brackets, LLVM's too, and the crash that follows would look like a coroutine bug."""
    skeleton = text.encode().translate(None, PLAIN)
    steps = STRING_OR_COMMENT.sub(b"", skeleton).translate(STEPS, b"\n")
    if not any(map(deepest.__lt__, accumulate(memoryview(steps).cast("b")))):
        return
    depth = 0
    for mark in BRACKET.finditer(skeleton):
        depth += bool(mark[1]) - bool(mark[2])
        if depth > deepest:
            line = first_line + skeleton.count(b"\n", 0, mark.start())
            raise IRError(f"brackets are nested deeper than the limit of {deepest}", line)
