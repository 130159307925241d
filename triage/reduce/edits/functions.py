"""Edits of whole functions and variables. None of them reads a body, so they are quick on the largest module."""

import copy
import re
from collections.abc import Iterator
from functools import partial

from splitter.ir.function import Function
from splitter.ir.header import Variable
from splitter.ir.printing import header_text, variable_text
from splitter.ir.values import Global

from ..draft import Draft, Edit

_LOCAL = re.compile(r"define\s+(?:internal|private)\s+")


def leftovers(draft: Draft) -> Iterator[Edit]:
    """Any candidate is printed without comments and unused declarations. This is for a text that allows no other."""
    yield lambda: None


def local_coroutines(draft: Draft) -> Iterator[Edit]:
    """LLVM does not split an internal coroutine that nothing calls, so it could not lose its callers."""
    for function in draft.coroutines:
        if _LOCAL.match(function.source):
            yield partial(_export, function)


def callers(draft: Draft) -> Iterator[Edit]:
    """Keeps only the coroutines, and what they use."""
    others = {function.ref for function in _ordinary(draft)}
    if draft.coroutines and any(not draft.referrers[ref] for ref in others):
        yield partial(draft.dispensable.update, others)


def coroutines(draft: Draft) -> Iterator[Edit]:
    for function in draft.coroutines:
        yield partial(_declare, draft, function)


def ordinary_functions(draft: Draft) -> Iterator[Edit]:
    """define void @f(ptr %p) { ... }   ->   declare void @f(ptr)"""
    for function in _ordinary(draft):
        yield partial(_declare, draft, function)


def aliases(draft: Draft) -> Iterator[Edit]:
    """An alias must stand for a definition, so it would keep a function from being declared."""
    for variable in _variables(draft):
        if variable.kind == "alias" and isinstance(variable.initializer, Global):
            yield partial(draft.spell_out, variable.ref, variable.initializer.ref)


def initializers(draft: Draft) -> Iterator[Edit]:
    """@table = private constant [2 x ptr] [ptr @f, ptr @g]   ->   @table = external constant [2 x ptr]"""
    for variable in _variables(draft):
        if variable.kind in ("global", "constant") and variable.initializer is not None:
            external = Variable(variable.ref, variable.line)
            external.linkage = ["external", *(word for word in variable.linkage if word.startswith("addrspace"))]
            external.kind, external.value_type = variable.kind, variable.value_type
            external.trailers = f", align {variable.align}" if variable.align else ""
            yield partial(draft.module.set_piece, variable.ref, variable_text(external))


def _ordinary(draft: Draft) -> list[Function]:
    coroutines = set(draft.coroutines)
    return [function for function in draft.module.definitions if function not in coroutines]


def _variables(draft: Draft) -> list[Variable]:
    return [variable for name in draft.module.names("@") if (variable := draft.module.variable(name))]


def _declare(draft: Draft, function: Function) -> None:
    header = copy.copy(function.header)
    header.linkage, header.trailers, header.attachments = [], {}, {}
    header.attributes = [each for each in function.attributes if "presplit" not in each]
    draft.module.set_piece(function.ref, header_text(function.ref, header, is_definition=False))


def _export(function: Function) -> None:
    function.source = _LOCAL.sub("define ", function.source, count=1)
