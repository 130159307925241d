"""Pairs the slots of a coroutine's two frames, and says how each pair differs other than in its place."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from .frames import HEADER, INDEX, FrameFacts
from .matching import elect
from .results import Slot, SlotPair

CERTAIN = 1 << 40


def pair_slots(
    first: FrameFacts, second: FrameFacts, uses: Counter[tuple[int, int]], labels: tuple[str, str]
) -> list[SlotPair]:
    """`uses` counts, by field number, how often two slots stand in the same place of corresponding lines.

    A bare opt leaves slots nameless, and two splitters may name a value differently, so uses outweigh names.
    """
    votes = Counter({fields: 2 * count for fields, count in uses.items()})
    holders = {value: slot.field for slot in first.slots.values() for value in slot.values}
    for slot in second.slots.values():
        for value in slot.values:
            if value in holders:
                votes[holders[value], slot.field] += CERTAIN if value in (*HEADER, INDEX) else 1
    partners = elect(votes)
    _pair_the_rest(first, second, partners)

    taken = {field: second.slots[other] for other, field in partners.items()}
    pairs: list[tuple[Slot | None, Slot | None]] = [(slot, taken.get(field)) for field, slot in first.slots.items()]
    pairs += [(None, slot) for field, slot in second.slots.items() if field not in partners]
    names: set[str] = set()
    return [SlotPair(_name(a, b, names), a, b, _difference(first, a, second, b, labels)) for a, b in pairs]


def _pair_the_rest(first: FrameFacts, second: FrameFacts, partners: dict[int, int]) -> None:
    """Slots that nothing tells apart: by type and place, then by type alone."""

    def likeness(slot: Slot, by_place: bool) -> Hashable:
        return slot.type, (by_place or not slot.type) and slot.offset

    for by_place in (True, False):
        taken = set(partners.values())
        free: dict[Hashable, list[int]] = defaultdict(list)
        for field in reversed(first.slots):
            if field not in taken:
                free[likeness(first.slots[field], by_place)].append(field)
        for field, slot in second.slots.items():
            if field not in partners and (candidates := free[likeness(slot, by_place)]):
                partners[field] = candidates.pop()


def _name(a: Slot | None, b: Slot | None, taken: set[str]) -> str:
    slots = [slot for slot in (a, b) if slot]
    name = next((slot.values[0] for slot in slots if slot.values), f"slot{slots[0].field}")
    while name in taken:
        name += "'"
    taken.add(name)
    return name


def _difference(first: FrameFacts, a: Slot | None, second: FrameFacts, b: Slot | None, labels: tuple[str, str]) -> str:
    if not (first.type_name and second.type_name):
        return ""  # offsets alone say too little about what a slot is; the code shows any that differ
    if a is None or b is None:
        return f"has a slot only in {labels[a is None]}"
    if a.type != b.type:
        return f"is {on_each_side([a.type, b.type], labels)}"
    if a.size != b.size:
        return f"takes {on_each_side([f'{a.size} bytes', b.size], labels)}"
    if a.offset != b.offset and (a.field in first.fixed or b.field in second.fixed):
        return f"is found by its offset, which is {on_each_side([a.offset, b.offset], labels)}"
    wanted = max(first.wanted_alignment[a.field], second.wanted_alignment[b.field])
    given = [min(wanted, facts.guaranteed_alignment(slot.offset)) for facts, slot in ((first, a), (second, b))]
    return f"is aligned to {on_each_side(given, labels)}" if given[0] != given[1] else ""


def on_each_side(facts: Iterable[object], labels: tuple[str, str]) -> str:
    return " and ".join([f"{fact} in {label}" for fact, label in zip(facts, labels, strict=True)])
