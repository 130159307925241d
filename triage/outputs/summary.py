"""What is noted of every output: a hash that spares the comparison of equal ones, and the size of each frame."""

import hashlib
import re

from splitter.ir.errors import IRError
from splitter.ir.module import Module

from .coroutines import split_coroutines

# These read text as LLVM prints it. A comment has no quote after it, which tells it from a semicolon in a string.
_COMMENT = re.compile(r';[^"\n;]*+\n')
_BOOKKEEPING = re.compile(r"\n(?:source_filename|declare [^@\n]*@llvm\.)[^\n]*")
_GROUP = re.compile(r"\nattributes (#\d+) = (\{.*)")
_GROUP_USE = re.compile(r'#\d++(?=(?>(?:[^"\n]*+"[^"\n]*+")*)[^"\n]*+\n)')


def spelling_free_hash(output: str) -> str:
    """Outputs with one hash are the same. Whether others are, only a comparison can tell."""
    text = _BOOKKEEPING.sub("", _COMMENT.sub("\n", f"\n{output}\n"))
    groups = dict(_GROUP.findall(text))
    text = _GROUP_USE.sub(lambda use: groups.get(use[0], use[0]), _GROUP.sub("", text))
    return hashlib.sha256("\n".join(filter(None, map(str.rstrip, text.split("\n")))).encode()).hexdigest()


def frame_sizes(output: str) -> dict[str, int]:
    """In bytes, by coroutine."""
    try:
        return {name: size for name, each in split_coroutines(Module(output)).items() if (size := each.frame_size)}
    except IRError:
        return {}
