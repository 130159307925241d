"""Module-level assembly, which from LLVM 23 on is one block of strings with properties."""

import re

from splitter.versions.source import Source, regex
from splitter.versions.syntax import word


def as_separate_lines(source: Source) -> None:
    """`module asm(target_cpu: "x") "a" "b"` becomes `module asm "a" module asm "b"`."""

    def lines(block: re.Match[str]) -> str:
        return regex(r'"\d+"').sub(r"module asm \g<0>", block[1])

    block = rf'{word("module")}\s+asm(?:\s*\([^()]*\))?((?:\s*"\d+")+)'
    is_new = rf'(?={word("module")}\s+asm(?:\s*\(|\s*"\d+"\s*"|[ \t]*\r?\n))'
    source.substitute(is_new + block, lines, "module asm takes one string at a time, and no properties")
