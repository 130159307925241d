"""Compares two split modules, from their frames down to their lines."""

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from splitter.cfg.graph import reachable
from splitter.ir.collector import CollectorPaused
from splitter.ir.errors import IRError
from splitter.releases import NEWEST_SPELLING
from triage.outputs.coroutines import SplitCoroutine
from triage.outputs.symbols import demangle
from triage.sandbox.child import map_in_copies
from triage.sandbox.limits import CORES

from . import wording
from .canonical.functions import CanonicalFunction
from .declarations import diff_declarations
from .functions import ComparedFunction, FunctionPair, SlotNames
from .names import demangle_all
from .results import Comparison, CoroutinePair, SplitFacts
from .sides import Side
from .slots import pair_slots

LEAST_SHARE = 300_000  # characters of both sides; fewer are not worth a process of their own
MOST_SHARES = 4

SlotUses = defaultdict[str, Counter[tuple[int, int]]]


class _Group(NamedTuple):
    """One pairing of slots must serve every function that uses a frame, and inlining lets a function use several."""

    functions: list[str]  # by their refs
    coroutines: list[str]


class _Findings(NamedTuple):
    functions: list[ComparedFunction]  # without those whose text is the same
    coroutines: list[CoroutinePair]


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
    refs = {ref: place for place, ref in enumerate(first.functions | second.functions)}
    names = {name: place for place, name in enumerate(first.coroutines | second.coroutines)}
    groups = _groups(refs, names, first, second)
    count = max(min((len(first.text) + len(second.text)) // LEAST_SHARE, CORES, MOST_SHARES), 1)
    shares = [groups[start::count] for start in range(count)]
    findings = map_in_copies(partial(_compare_groups, first, second), shares, _Findings)
    functions = sorted((each for found in findings for each in found.functions), key=lambda each: refs[each.ref])
    coroutines = sorted((each for found in findings for each in found.coroutines), key=lambda each: names[each.name])

    diffs = [function.diff for function in functions if function.diff]
    changed = {diff.name for diff in diffs}
    for coroutine in coroutines:
        coroutine.differences.extend(wording.differences(coroutine, changed, first, second))

    outside = diff_declarations(first, second)
    shown = [*diffs, outside] if outside else diffs
    return Comparison(
        same=not shown and not any(coroutine.differences for coroutine in coroutines),
        summary=wording.summary(coroutines, functions, outside, (first.label, second.label)),
        coroutines=coroutines,
        diffs=shown,
        unchanged_functions=len(refs) - len(diffs),
        remarks=list(wording.remarks(first, second, functions)),
        symbols=demangle_all([line.text for diff in shown for line in diff.a + diff.b]),
    )


def _read(text: str, label: str, version: int, given: str, position: int) -> Side:
    try:
        return Side(text, label, version, given)
    except IRError as error:
        unreadable = UnreadableSide(error.message, error.line, error.column)
        unreadable.side = position
        raise unreadable from None


def _groups(refs: dict[str, int], names: dict[str, int], first: Side, second: Side) -> list[_Group]:
    """Of all functions and coroutines, which are given with their places. Those with frames come first."""
    users: dict[str, set[str]] = {name: set() for name in names}
    frames: dict[str, set[str]] = {ref: set() for ref in refs}
    for coroutine in (*first.coroutines.values(), *second.coroutines.values()):
        for function in coroutine.addresses:
            users[coroutine.name].add(function.ref)
            frames[function.ref].add(coroutine.name)

    groups = []
    grouped: set[str] = set()
    for name in names:
        if linked := reachable(lambda each: [other for ref in users[each] for other in frames[ref]], [name], grouped):
            grouped |= linked
            functions = {ref for each in linked for ref in users[each]}
            groups.append(_Group(sorted(functions, key=refs.__getitem__), list(linked)))
    return groups + [_Group([ref], []) for ref in refs if not frames[ref]]


def _compare_groups(first: Side, second: Side, groups: list[_Group]) -> _Findings:
    findings = _Findings([], [])
    for group in groups:
        parsed = [] if _reads_the_same(group, first, second) else group.functions
        pairs = [FunctionPair(ref, _canonical(ref, first), _canonical(ref, second)) for ref in parsed]
        uses: SlotUses = defaultdict(Counter)
        for pair in pairs:
            for name, votes in pair.slot_votes.items():
                uses[name].update(votes)
        coroutines = [_coroutine(name, first, second, uses) for name in group.coroutines]
        slot_names = _slot_names(coroutines, 0), _slot_names(coroutines, 1)
        findings.functions.extend(pair.compared(*slot_names) for pair in pairs)
        findings.coroutines.extend(coroutines)
    return findings


def _reads_the_same(group: _Group, first: Side, second: Side) -> bool:
    """If it does, none of its functions need be parsed."""
    made = [side.coroutines[name] for side in (first, second) for name in group.coroutines if name in side.coroutines]
    if any(first.module.piece(each.type_name).strip() != second.module.piece(each.type_name).strip() for each in made):
        return False
    return all(_has_same_text(ref, first, second) for ref in group.functions)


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
