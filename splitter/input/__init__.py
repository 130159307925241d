"""Finds the reproducer in a file as editors, shells and issue trackers save it."""

from splitter.ir.errors import IRError

from .content import BITCODE_MAGIC, Content, decode, is_bitcode
from .module import as_ir, is_ir, up_to_end_of_module

__all__ = [
    "BITCODE_MAGIC",
    "Content",
    "as_ir",
    "decode",
    "has_fence",
    "is_bitcode",
    "is_ir",
    "read_ir",
    "up_to_end_of_module",
]


def read_ir(data: bytes) -> str:
    """The IR text in a file, each line with the number that it has there. Raises IRError for any other file."""
    if is_bitcode(data):
        raise IRError("this is bitcode: turn it into text first, with llvm-dis or `corotriage translate`")
    content = decode(data)
    if has_fence(content.text) or not is_ir(content.text):
        from . import issues

        found = issues.reproducer(content, reads_prose=False, prefers_ir=True)
        if found.is_cpp:
            raise IRError("this is C++: compile it first, with clang++ -S -emit-llvm -Xclang -disable-llvm-passes")
        content = found.content
    content = as_ir(content)
    return "\n" * (content.first_line - 1) + content.text


def has_fence(text: str) -> bool:
    """A quick first look for Markdown."""
    return "```" in text or "~~~" in text
