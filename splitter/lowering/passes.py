"""Runs a list of coroutine passes on a module's text."""

from splitter.analysis.references import unreferenced
from splitter.analysis.shape import declined, functions_with_intrinsics
from splitter.cfg.graph import reverse_postorder
from splitter.explanation import Explanation
from splitter.ir.function import Function
from splitter.ir.intrinsics import PRESPLIT, SUSPENDS
from splitter.ir.module import Module

from .attributes import CalleeAttributes
from .cleanup import clean_up
from .early import lower_early
from .elide import add_noalloc_variant, elide, promising_calls, use_noalloc_variants
from .split.awaits import only_forwards
from .split.gotos import read_with_numbered_blocks
from .split.steps import SplitOptions, split_coroutine


def run_passes(text: str, passes: list[str], explains: bool) -> tuple[str, list[Explanation]]:
    """`text` is in LLVM 22's spelling."""
    splits = any(name.startswith("coro-split") for name in passes)
    module = read_with_numbered_blocks(text) if splits and "blockaddress" in text else Module(text)
    wrapper = module.definitions[-1] if module.definitions else None
    explanations = []
    for position, name in enumerate(passes):
        if name.startswith("coro-split"):
            promises = _promises(module) if "coro_elide_safe" in text else {}
            # In LLVM the two alternate, callees first, so that a caller is still whole when its calls are changed.
            elides = "coro-annotation-elide" in passes[position + 1 :]
            is_cleaned_next = passes[position + 1 : position + 2] == ["coro-cleanup"] and not any(promises.values())
            options = SplitOptions(name != "coro-split", is_cleaned_next, explains)
            explanations += _split_all(module, promises, elides, options)
        else:
            _OTHER_PASSES[name](module)
    if wrapper and only_forwards(wrapper) and module.text().count(wrapper.ref) == 1:
        module.remove(wrapper.ref)
    for function in functions_with_intrinsics(module):
        function.settle()
    return module.text(), explanations


def _promises(module: Module) -> dict[Function, list[Function]]:
    """For each coroutine, those that it calls with `coro_elide_safe`."""
    promises = {}
    for caller in module.definitions:
        if PRESPLIT in caller.attributes:
            callees = (module.function(call.callee.ref) for call in promising_calls(caller))
            promises[caller] = [callee for callee in callees if callee]
    return promises


def _split_all(
    module: Module, promises: dict[Function, list[Function]], elides: bool, options: SplitOptions
) -> list[Explanation]:
    coroutines = {}
    for function in functions_with_intrinsics(module):
        if PRESPLIT not in function.attributes:
            for suspend in (call for call in function.intrinsic_calls() if call.intrinsic in SUSPENDS):
                raise declined(suspend, f"{function.ref} is not marked {PRESPLIT}")
        else:
            coroutines[function] = promises.get(function, [])
    for function in unreferenced(module, list(coroutines)):
        del coroutines[function]  # opt never comes to it, and the two outputs should define the same

    graph = {caller: [callee for callee in callees if callee in coroutines] for caller, callees in coroutines.items()}
    promised = {callee for callees in promises.values() for callee in callees}
    attributes = CalleeAttributes(module)
    explanations = []
    for function in reversed(reverse_postorder(graph, coroutines)):
        if elides:
            use_noalloc_variants(function)
        if explanation := split_coroutine(function, attributes, options):
            explanations.append(explanation)
        if function in promised:
            add_noalloc_variant(function)
    return explanations


def _annotation_elide(module: Module) -> None:
    for function in _promises(module):
        use_noalloc_variants(function)


_OTHER_PASSES = {
    "coro-early": lower_early,
    "coro-elide": elide,
    "coro-annotation-elide": _annotation_elide,
    "coro-cleanup": clean_up,
}
