"""What is noted of every output: a hash that groups equal ones across versions, and the size of each frame.

Both read text as LLVM prints it. The hash leaves out only what is spelling or bookkeeping, since it also
decides whether a patch has changed an output: when in doubt, two outputs differ.
"""

import contextlib
import hashlib
import re

from splitter.ir.errors import IRError
from splitter.ir.module import Module
from splitter.ir.names import bare

# A comment has no quote after it, which tells it from a semicolon in a string.
COMMENT = re.compile(r';[^"\n;]*+\n')
BOOKKEEPING = re.compile(r"\n(?:source_filename|target datalayout|declare [^@\n]*@llvm\.)[^\n]*")
GROUP = re.compile(r"\nattributes (#\d+) = (\{.*)")
GROUP_USE = re.compile(r"#\d+(?=[\s,])")
RESPELLINGS = (
    (re.compile(r" inbounds nuw "), " inbounds "),
    (re.compile(r" captures\(none\)"), " nocapture"),
    (re.compile(r"(@llvm\.lifetime\.\w+\.p\d+\()i64 -?\d+, "), r"\1"),
)

RESUME = re.compile(r'\ndefine [^@\n]*@"?([^\n]*?)\.resume"?\([^\n]*?dereferenceable\((\d+)\)')
FRAME_TYPE = re.compile(r'\n(%"?[^\n]*\.Frame"?) = type ')


def spelling_free_hash(output: str) -> str:
    text = BOOKKEEPING.sub("", COMMENT.sub("\n", f"\n{output}"))
    for pattern, replacement in RESPELLINGS:
        text = pattern.sub(replacement, text)
    groups = dict(GROUP.findall(text))
    text = GROUP_USE.sub(lambda use: groups.get(use[0], use[0]), GROUP.sub("", text))
    return hashlib.sha256("\n".join(filter(None, map(str.rstrip, text.split("\n")))).encode()).hexdigest()


def frame_sizes(output: str) -> dict[str, int]:
    """In bytes, by coroutine. A switch-resumed clone states its frame's size; other ABIs have only the type."""
    sizes = {found[1]: int(found[2]) for found in RESUME.finditer(output)}
    types = {bare(ref).removesuffix(".Frame"): ref for ref in FRAME_TYPE.findall(output)}
    if unstated := [name for name in types if name not in sizes]:
        with contextlib.suppress(IRError):
            module = Module(output)
            for name in unstated:
                sizes[name] = module.layout.size(module.parse_type(types[name]))
    return sizes
