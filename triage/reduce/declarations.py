"""Declares the functions that stand for unknown code."""

import re

from splitter.ir.building import Builder
from splitter.ir.module import Module
from splitter.ir.types import VOID, FunctionType
from splitter.ir.values import Global, Value

_OPAQUE = re.compile(r"@(?:work|use|get|may_throw|throw|fail)(?:\.[\w.]+)?")


def opaque_function(module: Module, type_: FunctionType, *, throws: bool = False, returns: bool = True) -> Global:
    """A declaration that is named for what it does, gives and takes: `@work`, `@use.ptr`, `@get.i32`, `@may_throw`."""
    types = [each for each in (type_.result, *type_.parameters) if each is not VOID]
    if not returns:
        verb, attribute = "throw" if throws else "fail", "noreturn"
    elif throws:
        verb, attribute = "may_throw", ""
    else:
        verb, attribute = "get" if type_.result is not VOID else "use" if types else "work", "nounwind"
    suffixes = [re.sub(r"[^0-9A-Za-z]", "", each.text) for each in types]
    return declared(module, "@" + ".".join([verb, *suffixes]), type_, attribute)


def opaque_value(builder: Builder, like: Value) -> Value:
    """The result of such a function, with the type and the name of another value."""
    callee = opaque_function(builder.function.module, FunctionType(like.type, ()))
    return builder.call(like.type, callee, name=like.ref)


def is_opaque(callee: Value) -> bool:
    return _OPAQUE.fullmatch(callee.ref) is not None


def declared(module: Module, ref: str, type_: FunctionType, attributes: str = "") -> Global:
    """The declaration of this name and type. If the name is taken by something else, it gets a number."""
    unique, count = ref, 0
    while unique in module:
        existing = module.function(unique)
        if existing and existing.is_declaration and existing.header.type == type_:
            return Global(unique)
        count += 1
        unique = f"{ref}.{count}"
    module.add(unique, f"declare {type_.result} {unique}({', '.join(map(str, type_.parameters))}) {attributes}")
    return Global(unique)
