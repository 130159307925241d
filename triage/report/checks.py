"""Lays out the CHECK lines of a test.

They pin down as little as they can: the functions that splitting makes, the calls that every output has in them and,
for a miscompile, the one check that the wrong output fails.
"""

from collections.abc import Iterator, Sequence

from splitter.ir.names import bare

from . import patterns
from .checked_text import OUTSIDE_FUNCTIONS, CheckedText
from .distinguishing import Check, Distinction
from .patterns import Pattern

MOST_CALLS = 4


def lines(
    prefix: str,
    source: CheckedText,
    rights: Sequence[CheckedText],
    wrong: CheckedText | None,
    function: str,
    distinction: Distinction | None,
) -> Iterator[str]:
    """`function` is where the fault showed, if that is known."""
    outputs = [*rights, wrong] if wrong else list(rights)
    place = distinction.ref if distinction else None
    family = _family(source, outputs, bare(place) if place else function)
    is_in_order = all([ref for ref in output.functions if ref in family] == family for output in outputs)
    if not is_in_order or (place and place not in family):
        family = [place] if place else family[:1]

    def spelt(checks: Sequence[Check]) -> list[str]:
        return [f"; {prefix}{directive}: {pattern}" for directive, pattern in checks]

    told = ["; The miscompiled output fails here:", *spelt(distinction.checks)] if distinction else []
    if place == OUTSIDE_FUNCTIONS:
        yield from told
    for ref in family:
        yield from spelt([Check("-LABEL", patterns.definition(ref))])
        if ref == place:
            yield from told
            yield from spelt([Check("-LABEL", Pattern((patterns.END_OF_FUNCTION,)))])
        elif wrong:  # only then is it known which calls LLVM keeps
            yield from spelt([Check("-DAG", call) for call in _calls(ref, outputs)[:MOST_CALLS]])


def _family(source: CheckedText, outputs: Sequence[CheckedText], function: str) -> list[str]:
    """The coroutine to which `function` belongs, or else the first one, and the functions made from it."""
    shared = [ref for ref in outputs[0].functions if all(ref in output.functions for output in outputs)]
    chosen = source.coroutine_behind(function) or next(iter(source.coroutines), "")
    related = [ref for ref in shared if chosen and bare(ref).startswith(chosen)]
    return [ref for ref in related if source.coroutine_behind(bare(ref)) == chosen]


def _calls(ref: str, outputs: Sequence[CheckedText]) -> list[Pattern]:
    first, *others = (dict.fromkeys(map(patterns.call_in, output.scope(ref).split("\n"))) for output in outputs)
    ordinary = [call for call in first if call and not str(call).startswith("@llvm.")]
    return [call for call in ordinary if all(call in other for other in others)]
