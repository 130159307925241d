"""The parts of the C and C++ runtimes that are modelled. Any other function without a body is an event."""

import inspect

from splitter.ir.function import Function
from splitter.ir.layout import DataLayout
from splitter.ir.types import VOID, IntType

from ..code import Site
from ..data import POISON, Datum, ones
from . import clocks, containers, exceptions, heap, locks, printing, process, strings, threads
from .model import Declined, Model

__all__ = ["VARIABLES", "Declined", "Model", "fitted", "model_for"]

_MODELS = heap.MODELS | strings.MODELS | printing.MODELS | process.MODELS | exceptions.MODELS | containers.MODELS
_MODELS |= threads.MODELS | locks.MODELS | clocks.MODELS
#: The contents of variables that the libraries define.
VARIABLES = {"@__libc_single_threaded": bytes(1)}


def model_for(name: str, declaration: Function | None) -> Model | None:
    """None also for a function that only shares the name, as its parameters show."""
    model = _MODELS.get(name)
    if model is None or declaration is None:
        return model
    code = model.__code__
    most = code.co_argcount - 1
    count = len(declaration.header.arguments)
    fits = most - len(model.__defaults__ or ()) <= count and (count <= most or code.co_flags & inspect.CO_VARARGS)
    return model if fits else None


def fitted(layout: DataLayout, site: Site, result: Datum) -> Datum:
    """A model's result, in the type that the call expects."""
    if site.call is None or site.call.type == VOID:
        return result
    if result is None:
        return POISON
    return result & ones(site.call.type.bits) if isinstance(site.call.type, IntType) else result
