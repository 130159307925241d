"""Pairs the slots of a coroutine's two frames, and says how each pair differs other than in its place."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from triage.outputs.frames import Slot
from triage.outputs.names import HEADER, INDEX

from .matching import elect
from .results import SlotPair
from .sides import Side

CERTAIN = 1 << 40
Slots = dict[int, Slot]


def pair_slots(name: str, sides: tuple[Side, Side], uses: Counter[tuple[int, int]]) -> list[SlotPair]:
    """`uses` counts, by field number, how often two slots stand in the same place of corresponding lines.

    A bare opt leaves slots nameless, and two splitters may name a value differently, so uses outweigh names.
    """
    first, second = [side.coroutines[name].layout.slots if name in side.coroutines else {} for side in sides]
    votes = Counter({fields: 2 * count for fields, count in uses.items()})
    holders = {value: slot.field for slot in first.values() for value in slot.values}
    for slot in second.values():
        for value in slot.values:
            if value in holders:
                votes[holders[value], slot.field] += CERTAIN if value in (*HEADER, INDEX) else 1
    partners = elect(votes)
    _pair_the_rest(first, second, partners, name in sides[0].by_offset)

    taken = {field: second[other] for other, field in partners.items()}
    pairs: list[tuple[Slot | None, Slot | None]] = [(slot, taken.get(field)) for field, slot in first.items()]
    pairs += [(None, slot) for field, slot in second.items() if field not in partners]
    names: set[str] = set()
    return [SlotPair(_name(a, b, names), a, b, _difference(name, sides, a, b)) for a, b in pairs]


def _pair_the_rest(first: Slots, second: Slots, partners: dict[int, int], by_offset: bool) -> None:
    """Slots that nothing tells apart: by type and place, then by type alone or, if that may be a guess, by place."""

    def likeness(slot: Slot, by_place: bool) -> Hashable:
        return slot.offset if by_offset else (slot.type, by_place and slot.offset)

    for by_place in (True, False):
        taken = set(partners.values())
        free: dict[Hashable, list[int]] = defaultdict(list)
        for field in reversed(first):
            if field not in taken:
                free[likeness(first[field], by_place)].append(field)
        for field, slot in second.items():
            if field not in partners and (candidates := free[likeness(slot, by_place)]):
                partners[field] = candidates.pop()


def _name(a: Slot | None, b: Slot | None, taken: set[str]) -> str:
    slots = [slot for slot in (a, b) if slot]
    name = next((slot.values[0] for slot in slots if slot.values), f"slot{slots[0].field}")
    while name in taken:
        name += "'"
    taken.add(name)
    return name


def _difference(name: str, sides: tuple[Side, Side], a: Slot | None, b: Slot | None) -> str:
    labels = sides[0].label, sides[1].label
    if not all(name in side.coroutines for side in sides):
        return ""
    if name in sides[0].by_offset:  # nothing says where such a slot ends, nor that it is no part of its neighbour
        return f"is at offset {on_each_side([a.offset, b.offset], labels)}" if a and b and a.offset != b.offset else ""
    if a is None or b is None:
        return f"has a slot only in {labels[a is None]}"
    if a.type != b.type:
        return f"is {on_each_side([a.type, b.type], labels)}"
    if a.size != b.size:
        return f"takes {on_each_side([f'{a.size} bytes', b.size], labels)}"
    if a.offset != b.offset and (a.field in sides[0].fixed_slots(name) or b.field in sides[1].fixed_slots(name)):
        return f"is found by its offset, which is {on_each_side([a.offset, b.offset], labels)}"
    layouts = [(side.coroutines[name].layout, slot) for side, slot in zip(sides, (a, b), strict=True)]
    wanted = max(layout.wanted_alignment[slot.field] for layout, slot in layouts)
    given = [min(wanted, layout.guaranteed_alignment(slot.offset)) for layout, slot in layouts]
    return f"is aligned to {on_each_side(given, labels)}" if given[0] != given[1] else ""


def on_each_side(facts: Iterable[object], labels: tuple[str, str]) -> str:
    return " and ".join([f"{fact} in {label}" for fact, label in zip(facts, labels, strict=True)])
