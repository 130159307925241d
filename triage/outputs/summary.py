"""What is noted of every output: a hash that spares the comparison of equal ones, and the size of each frame."""

import hashlib
import re
from collections.abc import Iterator

from splitter.ir.errors import IRError
from splitter.ir.module import Module

from .coroutines import split_coroutines

# These read text as LLVM prints it. A comment has no quote after it, which tells it from a semicolon in a string.
_COMMENT = re.compile(r';[^"\n;]*+\n')
_BOOKKEEPING = re.compile(r"\n(?:source_filename|declare [^@\n]*@llvm\.)[^\n]*")
_GROUP = re.compile(r"\nattributes (#\d+) = (\{.*)")
_GROUP_USE = re.compile(r'#\d++(?=(?>(?:[^"\n]*+"[^"\n]*+")*)[^"\n]*+\n)')
_NUMBERED_NODE = re.compile(r"\n!\d++ = ")
_END_OF_NODES = re.compile(r"\n(?!!)")

#: In characters. What is made of a stretch this long stays in the processor's cache.
_STRETCH = 1 << 17


def spelling_free_hash(output: str) -> str:
    """Outputs with one hash are the same. Whether others are, only a comparison can tell."""
    defining = (stretch for stretch in _stretches(output) if "\nattributes #" in stretch)
    groups = dict(group for stretch in defining for group in _GROUP.findall(_without_comments(stretch)))
    digest, separator = hashlib.sha256(), b""
    for stretch in _stretches(output):
        text = _GROUP.sub("", _BOOKKEEPING.sub("", _without_comments(stretch)))
        text = _GROUP_USE.sub(lambda use: groups.get(use[0], use[0]), text)
        if lines := "\n".join(filter(None, map(str.rstrip, text.split("\n")))):
            digest.update(separator + lines.encode())
            separator = b"\n"
    return digest.hexdigest()


def _stretches(text: str) -> Iterator[str]:
    """Whole lines, with a newline before the first and after the last."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _STRETCH) + 1 or len(text)
        yield f"\n{text[start:end]}\n"
        start = end


def _without_comments(text: str) -> str:
    return _COMMENT.sub("\n", text)


def frame_sizes(output: str) -> dict[str, int]:
    """In bytes, by coroutine."""
    try:
        module = Module(_without_metadata(output))
        return {name: size for name, each in split_coroutines(module).items() if (size := each.frame_size)}
    except IRError:
        return {}


def _without_metadata(text: str) -> str:
    """With debug info it is most of a module. The last line of it stays, since its node may go on in the next."""
    first = _NUMBERED_NODE.search(text)
    end = first and _END_OF_NODES.search(text, first.end())
    if not (first and end):
        return text
    return text[: first.start()] + text[text.rfind("\n!", 0, end.start()) :]
