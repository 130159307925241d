"""Can anything outside the module come to call a function? It goes by the text, and so errs towards yes."""

from ..ir.function import Function
from ..ir.names import bare


def is_local(function: Function) -> bool:
    return function.header_source.split(maxsplit=2)[1:2] in (["internal"], ["private"])


def is_referenced(function: Function) -> bool:
    """Whether it is visible outside, named by a global variable, or named by a function that is referenced."""
    module = function.module
    if not is_local(function):
        return True
    reached = [function]
    for callee in reached:
        name = bare(callee.ref)
        for caller in module.definitions:
            if name in caller.source and caller not in reached and _names(caller.source, callee):
                if not is_local(caller):
                    return True
                reached.append(caller)
    variables = "".join(module.piece(ref) for ref in module.names("@") if module.function(ref) is None)
    return any(_names(variables, each) for each in reached)


def _names(text: str, function: Function) -> bool:
    return f"@{bare(function.ref)}" in text or f'@"{bare(function.ref)}"' in text
