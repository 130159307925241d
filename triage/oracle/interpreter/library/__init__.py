"""The parts of the C and C++ runtimes that are modelled. Any other function without a body is an event."""

import inspect
import re

from splitter.ir.function import Function
from splitter.ir.layout import DataLayout
from splitter.ir.types import VOID, FloatType, IntType

from ..code import Site
from ..data import POISON, Datum, ones
from ..program import Program
from . import (
    characters,
    clocks,
    containers,
    cxx,
    descriptors,
    exceptions,
    heap,
    locks,
    mathematics,
    printing,
    process,
    rtti,
    signals,
    stdlib,
    strings,
    test_frameworks,
    threads,
)
from .model import Model
from .objects import Static

#: `argv`, and its first string.
ARGUMENTS, PROGRAM_NAME = "@main.arguments", "main.name"

_EVERYWHERE = heap.MODELS | strings.MODELS | printing.MODELS | process.MODELS | exceptions.MODELS | containers.MODELS
_EVERYWHERE |= threads.MODELS | locks.MODELS | clocks.MODELS | rtti.MODELS | mathematics.MODELS | test_frameworks.MODELS
#: These have the layouts and the numbers of glibc and libstdc++ on 64-bit Linux.
_ON_LINUX = _EVERYWHERE | cxx.MODELS | characters.MODELS | stdlib.MODELS | descriptors.MODELS | signals.MODELS
_STATICS = {"__libc_single_threaded": Static([bytes(1)], is_constant=False)} | test_frameworks.STATICS
_STATICS[PROGRAM_NAME] = Static([b"./a.out\0"], is_constant=False)
_STATICS_ON_LINUX = _STATICS | cxx.STATICS | characters.STATICS | printing.STATICS
_IDLE_ASSEMBLY = re.compile(r'asm (sideeffect )?"(pause|rep;? ?nop|yield);?",')


def _is_linux(program: Program) -> bool:
    layout = program.layout
    return "linux" in program.original.triple and layout.pointer_bits() == 64 and not layout.big_endian


def model_for(program: Program, name: str, declaration: Function | None) -> Model | None:
    """None also for a function that only shares the name, as its parameters show."""
    model = (_ON_LINUX if _is_linux(program) else _EVERYWHERE).get(name)
    if model is None or declaration is None:
        return model
    parameters = declaration.header.arguments
    if name in mathematics.MODELS:
        is_numeric = parameters and isinstance(parameters[0].type, FloatType) and declaration.header.return_type != VOID
        return model if is_numeric else None
    code = model.__code__
    most, count = code.co_argcount - 1, len(parameters)
    fits = most - len(model.__defaults__ or ()) <= count and (count <= most or code.co_flags & inspect.CO_VARARGS)
    return model if fits else None


def static_for(program: Program, name: str) -> Static | None:
    """A variable that the libraries define."""
    return (_STATICS_ON_LINUX if _is_linux(program) else _STATICS).get(name)


def is_idle_assembly(text: str) -> bool:
    """Whether it only lets the processor rest, as in a spin lock."""
    return bool(_IDLE_ASSEMBLY.search(text))


def fitted(layout: DataLayout, site: Site, result: Datum) -> Datum:
    """A model's result, in the type that the call expects."""
    if site.call is None or site.call.type == VOID:
        return result
    if result is None:
        return POISON
    return result & ones(site.call.type.bits) if isinstance(site.call.type, IntType) else result
