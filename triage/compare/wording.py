"""A comparison in words."""

from collections.abc import Iterator, Set

from splitter.ir.names import bare
from splitter.releases import SPLITTER_SPELLING
from triage.outputs.symbols import demangle
from triage.sentences import counted

from .functions import ComparedFunction
from .results import CoroutinePair, Diff
from .sides import Side
from .slots import on_each_side

Labels = tuple[str, str]
LONGEST_NAME = 70


def differences(coroutine: CoroutinePair, changed: Set[str], first: Side, second: Side) -> Iterator[str]:
    """Each is a clause that can follow the coroutine's name. `changed` names the functions that differ."""
    a, b, labels = coroutine.a, coroutine.b, (first.label, second.label)
    if a is None or b is None:
        if any(split and split.functions for split in (a, b)):  # a frame that only dead code addresses is no split
            yield f"it is split only in {labels[a is None]}"
        return
    for ours, theirs, label in ((a, b, labels[0]), (b, a, labels[1])):
        if extra := [function for function in ours.functions if function not in theirs.functions]:
            yield f"only {label} makes {', '.join(extra)}"
    # These are counted in the raw text, where dead code counts too. So they only explain a difference in the code.
    if any(coroutine.name + function in changed for function in ("", *a.functions)):
        if a.tail_calls != b.tail_calls:
            yield f"it has {on_each_side([counted(a.tail_calls, 'guaranteed tail call'), b.tail_calls], labels)}"
        if a.suspend_points != b.suspend_points:
            yield f"it has {on_each_side([counted(a.suspend_points, 'suspend point'), b.suspend_points], labels)}"
    yield from [f"{pair.name} {pair.difference}" for pair in coroutine.slots if pair.difference]
    made = [side.coroutines[coroutine.name] for side in (first, second)]
    if not (a.frame and b.frame and all(each.stated or each.type_name for each in made)):
        return  # the size and alignment of such a frame are estimates
    if a.frame.size != b.frame.size:
        yield f"the frame takes {on_each_side([f'{a.frame.size:,} bytes', f'{b.frame.size:,}'], labels)}"
    if a.frame.align != b.frame.align:
        yield f"the frame is aligned to {on_each_side([a.frame.align, b.frame.align], labels)}"


def summary(
    coroutines: list[CoroutinePair], functions: list[ComparedFunction], outside: Diff | None, labels: Labels
) -> str:
    """One sentence: how much differs, and the difference that tells the most."""
    both = " and ".join(labels)
    diffs = [function for function in functions if function.diff]
    differing = [coroutine for coroutine in coroutines if coroutine.differences]
    if not (diffs or differing or outside):
        is_reordered = any(pair.is_moved for coroutine in coroutines for pair in coroutine.slots)
        return f"{both} are the same{', but for the order of frame slots' if is_reordered else ''}."

    places = [counted(len(diffs), "function")] if diffs else []
    if not diffs and differing:
        places.append(counted(len(differing), "frame"))
    extent = " and ".join([*[f"in {place}" for place in places], *(["outside functions"] if outside else [])])
    for ref, _, (a, b) in diffs:
        for ours, theirs, label in ((a, b, labels[0]), (b, a, labels[1])):
            if own := [defect for defect in ours if defect not in theirs]:
                return f"{both} differ {extent}: {label}'s {_short(bare(ref))} is invalid, as {own[0]}."
    if differing:
        return f"{both} differ {extent}: in {_short(differing[0].name)}, {differing[0].differences[0]}."
    named = [_short(bare(function.ref)) for function in diffs[:2]]
    return f"{both} differ {extent}{': ' if named else ''}{', '.join(named)}{' and more' if len(diffs) > 2 else ''}."


def remarks(first: Side, second: Side, functions: list[ComparedFunction]) -> Iterator[str]:
    if first.spelling.version < SPLITTER_SPELLING:
        yield f"Promises that LLVM {first.spelling.version} cannot spell are not compared; the raw diff has them."
    for side in (first, second):
        if side.spelling.has_fast_clones:
            yield f"Only {side.label}'s clones are fastcc, as they were before LLVM 23. That is not compared."
    if any(" !dbg !" in side.text for side in (first, second)):
        yield "Debug info is not compared; the raw diff has it."
    for ref, _, (a, b) in functions:
        if shared := [defect for defect in a if defect in b]:
            yield f"{_short(bare(ref))} is invalid on both sides: {shared[0]}."


def _short(name: str) -> str:
    readable = demangle(name)
    half = LONGEST_NAME // 2
    return readable if len(readable) <= LONGEST_NAME else f"{readable[:half]}…{readable[-half:]}"
