"""Can anything outside the module come to call a function? It goes by the text as it was read."""

import re

from splitter.ir.function import Function
from splitter.ir.module import Module
from splitter.ir.symbols import globals_in

_LOCAL_DEFINITION = re.compile(r"define\s++(?:internal|private)\s")


def is_local(function: Function) -> bool:
    return _LOCAL_DEFINITION.match(function.source) is not None


def unreferenced(module: Module, functions: list[Function]) -> set[Function]:
    """Those that are not visible outside, named by a global variable, or named by a function that is referenced."""
    wanted = set(filter(is_local, functions))
    if not wanted:
        return wanted
    hidden: dict[str, Function] = {}
    visible = []
    for function in module.definitions:
        if is_local(function):
            hidden[function.ref] = function
        else:
            visible.append(function)
    visible.sort(key=lambda function: "linkonce" not in function.header_source)  # the likeliest callers come last
    others = set(module.names("@")).difference(function.ref for function in module.definitions)
    waiting = ["\n".join(map(module.piece, others)), *(function.source for function in visible)]
    while waiting and wanted:
        for ref in globals_in(waiting.pop()):
            if named := hidden.pop(ref, None):
                wanted.discard(named)
                waiting.append(named.source)
    return wanted
