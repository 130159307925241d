"""Can anything outside the module come to call a function? It goes by the text as it was read."""

from splitter.ir.function import Function
from splitter.ir.module import Module
from splitter.ir.symbols import globals_in


def is_local(function: Function) -> bool:
    return function.header_source.split(maxsplit=2)[1:2] in (["internal"], ["private"])


def unreferenced(module: Module, functions: list[Function]) -> set[Function]:
    """Those that are not visible outside, named by a global variable, or named by a function that is referenced."""
    wanted = set(filter(is_local, functions))
    if not wanted:
        return wanted
    hidden = {function.ref: function for function in module.definitions if is_local(function)}
    visible = [function for function in module.definitions if function.ref not in hidden]
    visible.sort(key=lambda function: "linkonce" not in function.header_source)  # the likeliest callers come last
    others = set(module.names("@")).difference(function.ref for function in module.definitions)
    waiting = ["\n".join(map(module.piece, others)), *(function.source for function in visible)]
    while waiting and wanted:
        for ref in globals_in(waiting.pop()):
            if function := hidden.pop(ref, None):
                wanted.discard(function)
                waiting.append(function.source)
    return wanted
