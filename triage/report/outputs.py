"""A module as FileCheck will see it."""

import re
from functools import cached_property

from splitter.ir.module import Module
from splitter.ir.names import bare
from splitter.ir.reading.cursor import without_comments

from .patterns import Pattern

OUTSIDE_FUNCTIONS = ""


class Output:
    def __init__(self, text: str) -> None:
        self.text = re.sub(r"[ \t]+", " ", without_comments(text))
        self.lines = self.text.split("\n")
        #: What follows each function's name, which is where a CHECK-LABEL leaves off.
        self.functions = {
            function.ref: function.source.partition(f"{function.ref}(")[2] for function in Module(self.text).definitions
        }

    @cached_property
    def coroutines(self) -> list[str]:
        """Those that are not split yet, by their bare names."""
        return [bare(ref) for ref, text in self.functions.items() if "@llvm.coro.id" in text]

    def coroutine_behind(self, name: str) -> str:
        """The coroutine that has this bare name, or from which splitting makes it; empty if there is none."""
        if name not in self.coroutines and (f"@{name}" in self.functions or f'@"{name}"' in self.functions):
            return ""
        return max(filter(name.startswith, self.coroutines), key=len, default="")

    def scope(self, ref: str) -> str:
        return self.text if ref == OUTSIDE_FUNCTIONS else self.functions.get(ref, "")

    def count(self, pattern: Pattern, ref: str) -> int:
        return len(pattern.matches(self.scope(ref)))


def as_llvm_prints(text: str) -> str:
    """The splitter keeps the spelling of its input, and no check may rest on that. The module must be valid."""
    from llvmlite import binding

    return str(binding.parse_assembly(text, binding.create_context()))
