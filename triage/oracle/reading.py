"""A module as the oracle reads it."""

from collections import Counter

from splitter.ir.function import Function
from splitter.ir.module import Module
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import translate

_UNUSED_ADDRESS = "local_unnamed_addr"


def read_module(text: str) -> Module:
    """From any version's spelling, keeping its line numbers. Raises IRError if it is not a module."""
    return Module(translate(text, SPLITTER_SPELLING, exact=False).text)


def has_met_optimiser(module: Module) -> bool:
    """Front ends leave it to LLVM's global optimiser, which runs from O1 up, to find that an address is not used."""
    for ref in module.names("@"):
        if _UNUSED_ADDRESS in module.piece(ref):  # spares parsing the others
            function, variable = module.function(ref), module.variable(ref)
            if _UNUSED_ADDRESS in (function.header.address if function else variable.linkage if variable else ()):
                return True
    return False


def changes_ordinary_code(before: Module, after: Module) -> bool:
    """Whether a function that has been run, and that splitting would leave alone, has other instructions now."""
    for function in before.definitions:
        other = after.function(function.ref)
        is_ordinary = function.is_parsed and "@llvm.coro." not in function.source
        if is_ordinary and other and not other.is_declaration and _opcodes(function) != _opcodes(other):
            return True
    return False


def _opcodes(function: Function) -> Counter[str]:
    instructions = function.instructions()
    return Counter(each.opcode for each in instructions if each.opcode != "debug" and not each.intrinsic)
