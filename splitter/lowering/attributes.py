"""Reading and changing the attributes of functions."""

import re
from collections.abc import Container
from functools import cached_property

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.metadata import has_module_flag
from splitter.ir.module import Module
from splitter.ir.reading.cursor import without_comments
from splitter.ir.strings import STRING
from splitter.ir.values import Argument, Global

# `re` searches far faster if each choice starts with one character.
_WORD_OR_GROUP = re.compile(rf"{STRING}|%[\w.$-]+|@[\w.$-]+|\$[\w.$-]+|#\d+|no(?<!\wno)[a-z]+\b")


class CalleeAttributes(dict[str, set[str]]):
    """By ref, the attributes of functions that start with `no`, such as `nounwind`. No header is parsed for this."""

    def __init__(self, module: Module) -> None:
        super().__init__()
        self._module = module
        self._of_calls: dict[tuple[str, ...], set[str]] = {}

    @cached_property
    def may_trap(self) -> bool:
        """Whether the module is built with /EHa, under which a hardware exception can leave any callee."""
        return has_module_flag(self._module, "eh-asynch")

    def __missing__(self, ref: str) -> set[str]:
        function = self._module.function(ref)
        after_name = without_comments(function.header_source).partition(ref)[2] if function else ""
        self[ref] = set(self._module.expand(_WORD_OR_GROUP.findall(after_name)))  # names and strings do no harm
        return self[ref]

    def has(self, call: Instruction, attribute: str) -> bool:
        """Whether the call, or the function that it names, has a function attribute."""
        callee, written = call.callee, call.form.attributes
        if type(callee) is Global and attribute in self[callee.ref]:
            return True
        if written not in self._of_calls:
            self._of_calls[written] = set(self._module.expand(written))
        return attribute in self._of_calls[written]


def remove_attributes(module: Module, attributes: list[str], unwanted: Container[str]) -> list[str]:
    """A group that holds an unwanted attribute is replaced by a new one, since other functions may share it."""
    result = []
    for attribute in attributes:
        members = module.expand([attribute])
        kept = [member for member in members if member not in unwanted]
        if kept == members:
            result.append(attribute)
        elif kept:
            group = module.fresh_numbered("#")
            module.add(group, f"attributes {group} = {{ {' '.join(kept)} }}", after=attribute)
            result.append(group)
    return result


def allow_capture(argument: Argument) -> None:
    """For an argument that goes into the frame."""
    argument.attributes = [each for each in argument.attributes if not each.startswith(("nocapture", "captures("))]


def supports_tail_calls(function: Function) -> bool:
    """Whether the back end can guarantee an indirect tail call. Asking for one that it cannot is a fatal error."""
    needed = {"wasm": "+tail-call", "powerpc": "+pcrelative-memops", "ppc": "+pcrelative-memops"}
    for architecture, feature in needed.items():
        if function.module.triple.startswith(architecture):
            return any(feature in attribute for attribute in function.attributes)
    return True
