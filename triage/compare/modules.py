"""Compares two split modules, from their frames down to their lines."""

from collections import Counter, defaultdict

from splitter.ir.collector import CollectorPaused
from splitter.ir.errors import IRError
from splitter.releases import NEWEST_SPELLING
from triage.outputs.coroutines import SplitCoroutine
from triage.outputs.symbols import demangle

from . import wording
from .canonical.functions import CanonicalFunction
from .declarations import diff_declarations
from .functions import FunctionPair, SlotNames
from .names import demangle_all
from .results import Comparison, CoroutinePair, SplitFacts
from .sides import Side
from .slots import pair_slots

SlotUses = defaultdict[str, Counter[tuple[int, int]]]


class UnreadableSide(IRError):
    """One of the two texts is no module. `side` is 0 for the first and 1 for the second."""

    side = 0


def compare(
    a: str, b: str, a_label: str = "A", b_label: str = "B", version: int = NEWEST_SPELLING, given: str = ""
) -> Comparison:
    """Takes two modules in any spelling, valid or not. The labels are what the result's sentences call them.

    If they are outputs of two LLVMs for one input, `version` is the older: what it cannot spell is not compared.
    `given` is that input, which tells the types of locals in a frame that has no type. It changes no verdict.
    """
    with CollectorPaused():
        first, second = _read(a, a_label, version, given, 0), _read(b, b_label, version, given, 1)
        first.meet(second)
        second.meet(first)
        return _compare(first, second)


def are_same(a: str, b: str, version: int) -> bool:
    """What `compare` says. A text that is no module is the same as no other."""
    try:
        return compare(a, b, version=version).same
    except IRError:
        return False


def _compare(first: Side, second: Side) -> Comparison:
    refs = list(dict.fromkeys([*first.functions, *second.functions]))
    pairs = [
        FunctionPair(ref, _canonical(ref, first), _canonical(ref, second)) for ref in _suspects(refs, first, second)
    ]

    uses: SlotUses = defaultdict(Counter)
    for pair in pairs:
        for name, votes in pair.slot_votes.items():
            uses[name].update(votes)
    names = dict.fromkeys([*first.coroutines, *second.coroutines])
    coroutines = [_coroutine(name, first, second, uses) for name in names]
    first_slots, second_slots = _slot_names(coroutines, 0), _slot_names(coroutines, 1)
    diffs = {pair: diff for pair in pairs if (diff := pair.diff(first_slots, second_slots))}
    changed = {diff.name for diff in diffs.values()}
    for coroutine in coroutines:
        coroutine.differences.extend(wording.differences(coroutine, changed, first, second))

    outside = diff_declarations(first, second)
    shown = [*diffs.values(), *([outside] if outside else [])]
    return Comparison(
        same=not shown and not any(coroutine.differences for coroutine in coroutines),
        summary=wording.summary(coroutines, diffs, outside, (first.label, second.label)),
        coroutines=coroutines,
        diffs=shown,
        unchanged_functions=len(refs) - len(diffs),
        remarks=list(wording.remarks(first, second, pairs)),
        symbols=demangle_all([line.text for diff in shown for line in diff.a + diff.b]),
    )


def _read(text: str, label: str, version: int, given: str, position: int) -> Side:
    try:
        return Side(text, label, version, given)
    except IRError as error:
        unreadable = UnreadableSide(error.message, error.line, error.column)
        unreadable.side = position
        raise unreadable from None


def _suspects(refs: list[str], first: Side, second: Side) -> list[str]:
    """The functions that must be parsed: those whose text differs, and all that share a frame with one of them."""
    suspects = {ref for ref in refs if not _has_same_text(ref, first, second)}
    frames = [
        (coroutine.type_name, {function.ref for function in coroutine.addresses})
        for side in (first, second)
        for coroutine in side.coroutines.values()
    ]
    for type_name, users in frames:
        if first.module.piece(type_name).strip() != second.module.piece(type_name).strip():
            suspects |= users
    # One pairing of slots must serve every function that uses the frame. Inlining lets a function use several.
    while spread := [users for _, users in frames if users & suspects and users - suspects]:
        suspects.update(*spread)
    return [ref for ref in refs if ref in suspects]


def _has_same_text(ref: str, first: Side, second: Side) -> bool:
    ours, theirs = first.functions.get(ref), second.functions.get(ref)
    if not (ours and theirs) or _lines_of_code(ours.source) != _lines_of_code(theirs.source):
        return False
    return first.fingerprint(ours.source) == second.fingerprint(theirs.source)


def _lines_of_code(source: str) -> int:
    return source.count("\n") - source.count("#dbg_")


def _canonical(ref: str, side: Side) -> CanonicalFunction | None:
    return CanonicalFunction(side.functions[ref], side) if ref in side.functions else None


def _coroutine(name: str, first: Side, second: Side, uses: SlotUses) -> CoroutinePair:
    facts = [_facts(side.coroutines[name]) if name in side.coroutines else None for side in (first, second)]
    return CoroutinePair(name, demangle(name), facts[0], facts[1], pair_slots(name, (first, second), uses[name]), [])


def _facts(coroutine: SplitCoroutine) -> SplitFacts:
    return SplitFacts(tuple(sorted(coroutine.clones)), coroutine.suspend_points, coroutine.tail_calls, coroutine.frame)


def _slot_names(coroutines: list[CoroutinePair], side: int) -> SlotNames:
    return {
        (coroutine.name, slot.field): pair.name
        for coroutine in coroutines
        for pair in coroutine.slots
        if (slot := (pair.a, pair.b)[side])
    }
