"""Runs a list of coroutine passes on a module's text."""

from ..analysis.flow import reverse_postorder
from ..analysis.shape import PRESPLIT, SUSPENDS, declined, functions_with_intrinsics
from ..explanation import Explanation
from ..ir.function import Function
from ..ir.module import Module
from .cleanup import clean_up
from .early import lower_early
from .elide import add_noalloc_variant, elide, promising_calls, use_noalloc_variants
from .gotos import read_with_numbered_blocks
from .split import split_coroutine


def run_passes(text: str, passes: list[str], explains: bool) -> tuple[str, list[Explanation]]:
    """`text` is in LLVM 22's spelling."""
    splits = any(name.startswith("coro-split") for name in passes)
    module = read_with_numbered_blocks(text) if splits and "blockaddress" in text else Module(text)
    has_promises = "coro_elide_safe" in text
    explanations = []
    for position, name in enumerate(passes):
        if name.startswith("coro-split"):
            # In LLVM the two alternate, callees first, so that a caller is still whole when its calls are changed.
            elides = "coro-annotation-elide" in passes[position + 1 :]
            explanations += _split_all(module, name != "coro-split", explains, has_promises, elides)
        else:
            _OTHER_PASSES[name](module)
    return module.text(), explanations


def _coroutines(module: Module) -> list[Function]:
    return [function for function in functions_with_intrinsics(module) if PRESPLIT in function.attributes]


def _split_all(
    module: Module, shares_slots: bool, explains: bool, has_promises: bool, elides: bool
) -> list[Explanation]:
    coroutines = {function.ref: function for function in _coroutines(module)}
    for function in functions_with_intrinsics(module):
        if function.ref not in coroutines:
            for suspend in (call for call in function.intrinsic_calls() if call.intrinsic in SUSPENDS):
                raise declined(suspend, f"{function.ref} is not marked {PRESPLIT}")

    callees = {
        ref: [call.callee.ref for call in promising_calls(function) if call.callee.ref in coroutines]
        if has_promises
        else []
        for ref, function in coroutines.items()
    }
    promised = {callee for refs in callees.values() for callee in refs}
    explanations = []
    for ref in reversed(reverse_postorder(callees, coroutines)):
        if elides:
            use_noalloc_variants(coroutines[ref])
        if explanation := split_coroutine(coroutines[ref], shares_slots, explains):
            explanations.append(explanation)
        if ref in promised:
            add_noalloc_variant(coroutines[ref])
    return explanations


def _annotation_elide(module: Module) -> None:
    for function in _coroutines(module):
        use_noalloc_variants(function)


_OTHER_PASSES = {
    "coro-early": lower_early,
    "coro-elide": elide,
    "coro-annotation-elide": _annotation_elide,
    "coro-cleanup": clean_up,
}
