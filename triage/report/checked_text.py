"""A module as FileCheck will see it."""

import re

from splitter.ir.module import Module
from splitter.ir.names import bare
from splitter.ir.reading.cursor import without_comments
from triage.outputs.coroutines import split_coroutines
from triage.outputs.names import coroutine_of

from .patterns import Pattern

OUTSIDE_FUNCTIONS = ""


class CheckedText:
    def __init__(self, text: str) -> None:
        self.text = re.sub(r"[ \t]+", " ", without_comments(text))
        self.lines = self.text.split("\n")
        self._module = Module(self.text)
        definitions = self._module.definitions
        self.split = split_coroutines(self._module)
        #: Those that are not split yet, by their bare names.
        self.coroutines = [bare(function.ref) for function in definitions if function.is_coroutine]
        #: What follows each function's name, which is where a CHECK-LABEL leaves off.
        self.functions = {function.ref: function.source.partition(f"{function.ref}(")[2] for function in definitions}

    def coroutine_behind(self, name: str) -> str:
        """The coroutine that has this bare name, or from which splitting makes it; empty if there is none."""
        if name not in self.coroutines and (f"@{name}" in self.functions or f'@"{name}"' in self.functions):
            return ""
        return next((each for each in (name, coroutine_of(name)) if each in self.coroutines), "")

    def slot_addresses(self, ref: str) -> set[str]:
        """The values of a function that are addresses of slots."""
        function = self._module.function(ref) if ref else None
        found = [each.addresses[function] for each in self.split.values() if function and function in each.addresses]
        return {address for _, fields in found for address in fields}

    def scope(self, ref: str) -> str:
        return self.text if ref == OUTSIDE_FUNCTIONS else self.functions.get(ref, "")

    def count(self, pattern: Pattern, ref: str) -> int:
        return len(pattern.matches(self.scope(ref)))


def as_llvm_prints(text: str) -> str:
    """The splitter keeps the spelling of its input, and no check may rest on that. The module must be valid."""
    from llvmlite import binding

    return str(binding.parse_assembly(text, binding.create_context()))
