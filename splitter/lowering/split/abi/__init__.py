"""The four ways to split a coroutine, behind the interface in `base`."""

from importlib import import_module

from splitter.lowering.coroutine import Coroutine

from .base import Abi

# By the names in `ir.intrinsics.ABIS`. Each is imported when first needed, which keeps `corosplit` quick to start.
_MODULES = {"switch": "switch", "retcon": "retcon", "retcon.once": "retcon_once", "async": "asynchronous"}


def abi_of(coroutine: Coroutine) -> Abi:
    abi: Abi = import_module(f"{__name__}.{_MODULES[coroutine.shape.abi]}").ABI(coroutine)
    return abi
