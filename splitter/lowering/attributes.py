"""Reading and changing the attributes of functions."""

from collections.abc import Container

from ..ir.function import Function
from ..ir.module import Module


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


def supports_tail_calls(function: Function) -> bool:
    """Whether the back end can guarantee an indirect tail call. Asking for one that it cannot is a fatal error."""
    needed = {"wasm": "+tail-call", "powerpc": "+pcrelative-memops", "ppc": "+pcrelative-memops"}
    for architecture, feature in needed.items():
        if function.module.triple.startswith(architecture):
            return any(feature in attribute for attribute in function.attributes)
    return True
