"""A module as the oracle reads it."""

from splitter.ir.module import Module
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import translate

#: An optimiser treats all symbols alike, so a few tell.
_SYMBOLS_SAMPLED = 24


def read_module(text: str) -> Module:
    """From any version's spelling, keeping its line numbers. Raises IRError if it is not a module."""
    return Module(translate(text, SPLITTER_SPELLING, exact=False).text)


def has_met_optimiser(module: Module) -> bool:
    """Front ends leave it to LLVM's global optimiser, which runs from O1 up, to find that an address is not used."""
    symbols = [ref for ref in module.names("@") if not ref.startswith("@llvm.")]
    public = [function.ref for function in module.definitions if function.is_coroutine or function.ref == "@main"]
    for ref in {*public, *symbols[:_SYMBOLS_SAMPLED], *symbols[-_SYMBOLS_SAMPLED:]}:
        function, variable = module.function(ref), module.variable(ref)
        if "local_unnamed_addr" in (function.header.address if function else variable.linkage if variable else ()):
            return True
    return False
