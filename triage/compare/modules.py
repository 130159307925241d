"""Compares two split modules, from their frames down to their lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from splitter.ir.collector import CollectorPaused
from splitter.ir.errors import IRError

from . import wording
from .canonical.functions import CanonicalFunction
from .declarations import diff_declarations
from .frames import FrameFacts
from .functions import FunctionPair, SlotNames
from .names import demangle, demangle_all
from .outputs import Output, in_newest_dialect, in_one_dialect
from .results import Comparison, Coroutine
from .slots import pair_slots

SlotUses = defaultdict[str, Counter[tuple[int, int]]]


class UnreadableSide(IRError):
    """One of the two texts is no module. `side` is 0 for the first and 1 for the second."""

    side = 0


def compare(a: str, b: str, a_label: str = "A", b_label: str = "B") -> Comparison:
    """Takes two modules in any dialect, valid or not. The labels are what the result's sentences call them."""
    with CollectorPaused():
        return _compare(*_read(a, b, a_label, b_label))


def _compare(first: Output, second: Output) -> Comparison:
    labels = first.label, second.label
    refs = list(dict.fromkeys([*first.functions, *second.functions]))
    pairs = [
        FunctionPair(ref, _canonical(ref, first), _canonical(ref, second)) for ref in _suspects(refs, first, second)
    ]

    uses: SlotUses = defaultdict(Counter)
    for pair in pairs:
        for type_name, votes in pair.slot_votes.items():
            uses[type_name].update(votes)
    names = dict.fromkeys([*first.coroutines, *second.coroutines])
    coroutines = [_coroutine(name, first, second, uses) for name in names]
    first_slots, second_slots = _slot_names(coroutines, first, 0), _slot_names(coroutines, second, 1)
    diffs = {pair: diff for pair in pairs if (diff := pair.diff(first_slots, second_slots))}
    changed = {diff.name for diff in diffs.values()}
    for coroutine in coroutines:
        coroutine.differences.extend(wording.differences(coroutine, changed, labels))

    outside = diff_declarations(first, second)
    shown = [*diffs.values(), *([outside] if outside else [])]
    return Comparison(
        same=not shown and not any(coroutine.differences for coroutine in coroutines),
        summary=wording.summary(coroutines, diffs, outside, labels),
        coroutines=coroutines,
        diffs=shown,
        unchanged_functions=len(refs) - len(diffs),
        remarks=list(wording.remarks(first, second, pairs)),
        symbols=demangle_all([line.text for diff in shown for line in diff.a + diff.b]),
    )


@contextmanager
def _reading(side: int) -> Iterator[None]:
    try:
        yield
    except IRError as error:
        unreadable = UnreadableSide(error.message, error.line, error.column)
        unreadable.side = side
        raise unreadable from None


def _read(a: str, b: str, a_label: str, b_label: str) -> tuple[Output, Output]:
    with _reading(0):
        a = in_newest_dialect(a)
    with _reading(1):
        b = in_newest_dialect(b)
    a, b = in_one_dialect(a, b)
    with _reading(0):
        first = Output(a, a_label)
    with _reading(1):
        return first, Output(b, b_label)


def _suspects(refs: list[str], first: Output, second: Output) -> list[str]:
    """The functions that must be parsed: those whose text differs, and all that share a frame with one of them."""
    suspects = {ref for ref in refs if not _has_same_text(ref, first, second)}
    frames = [*first.frames.values(), *second.frames.values()]
    for facts in frames:
        if first.module.piece(facts.type_name).strip() != second.module.piece(facts.type_name).strip():
            suspects |= facts.users
    # One pairing of slots must serve every function that uses the frame. Inlining lets a function use several.
    while spread := [facts.users for facts in frames if facts.users & suspects and facts.users - suspects]:
        suspects.update(*spread)
    return [ref for ref in refs if ref in suspects]


def _has_same_text(ref: str, first: Output, second: Output) -> bool:
    ours, theirs = first.functions.get(ref), second.functions.get(ref)
    if not (ours and theirs) or _lines_of_code(ours.source) != _lines_of_code(theirs.source):
        return False
    return first.fingerprint(ours.source) == second.fingerprint(theirs.source)


def _lines_of_code(source: str) -> int:
    return source.count("\n") - source.count("#dbg_")


def _canonical(ref: str, output: Output) -> CanonicalFunction | None:
    return CanonicalFunction(output.functions[ref], output) if ref in output.functions else None


def _coroutine(name: str, first: Output, second: Output, uses: SlotUses) -> Coroutine:
    ours, theirs = first.coroutines.get(name), second.coroutines.get(name)
    left, right = ours or FrameFacts(name), theirs or FrameFacts(name)
    slots = pair_slots(left, right, uses[left.type_name], (first.label, second.label))
    return Coroutine(
        name, demangle(name), ours.split() if ours else None, theirs.split() if theirs else None, slots, []
    )


def _slot_names(coroutines: list[Coroutine], output: Output, side: int) -> SlotNames:
    return {
        (output.coroutines[coroutine.name].type_name, slot.field): pair.name
        for coroutine in coroutines
        for pair in coroutine.slots
        if (slot := (pair.a, pair.b)[side])
    }
