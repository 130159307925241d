"""A coroutine's costs, ready for a byte map and a table whose names lead to the source."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from triage.cases.models import Run
from triage.compare import bytemap
from triage.costs.records import Calls, Cost, Member, Place
from triage.web.frame_pairs import MAP_WIDTH, MOST_SLOTS, NARROWEST, Patch

from .listing import at_line, source_pages


class Link(NamedTuple):
    """`url` is empty for a file that the case does not have, such as a system header."""

    text: str
    url: str


class MemberRow(NamedTuple):
    """A member, or padding. Only the first of those that share a slot has its number."""

    number: int | None
    offset: int
    size: int
    member: Member | None = None
    place: Link | None = None
    suspend: Link | None = None


class CallRow(NamedTuple):
    caller: str
    places: list[Link]
    fate: str


@dataclass(frozen=True)
class SourceFrame:
    cost: Cost
    run: Run
    files: int

    @cached_property
    def _pages(self) -> dict[str, str]:
        return source_pages(self.run.case)

    def _link(self, place: Place, beside: str = "") -> Link | None:
        """`beside` is the path of a file that need not be named."""
        if not place:
            return None
        page = self._pages.get(place.path)
        text = f"line {place.line}" if place.path == beside else str(place)
        return Link(text, at_line(page, place.line) if page else "")

    @property
    def place(self) -> Link | None:
        return self._link(self.cost.place)

    @cached_property
    def _stretches(self) -> list[bytemap.Extent]:
        slots: list[bytemap.Extent] = [(number, slot.offset, slot.size) for number, slot in enumerate(self.cost.slots)]
        return bytemap.with_padding(slots, self.cost.frame_size) if self.cost.is_whole else slots

    @cached_property
    def rows(self) -> list[MemberRow]:
        rows = []
        for number, offset, size in self._stretches:
            if number is None:
                rows.append(MemberRow(None, offset, size))
                continue
            for position, member in enumerate(self.cost.slots[number].members):
                place, suspend = (self._link(each, self.cost.place.path) for each in (member.place, member.suspend))
                rows.append(MemberRow(None if position else number + 1, offset, member.size, member, place, suspend))
        return rows

    @property
    def patches(self) -> list[Patch]:
        """Empty where the offsets are not known, or the frame has more slots than a bar can show."""
        if not self.cost.is_whole or len(self.cost.slots) > MOST_SLOTS:
            return []
        return [self._patch(piece) for piece in bytemap.to_scale([self._stretches], 0, MAP_WIDTH, NARROWEST)]

    def _patch(self, piece: bytemap.Piece) -> Patch:
        if piece.pair is None:
            return Patch.of(piece)
        members = self.cost.slots[piece.pair].members
        names = [member.what.replace("`", "") for member in members]
        gist = members[0].what.split("`")[1] if members[0].is_temporary and "`" in members[0].what else names[0]
        kind = "moved" if members[0].variable else ""
        return Patch.of(piece, kind, ", ".join(names), shown=gist)

    @cached_property
    def calls(self) -> list[CallRow]:
        return [
            CallRow(calls.caller, list(filter(None, map(self._link, calls.sites or [calls.place]))), _fate(calls))
            for calls in self.cost.calls
        ]


def _fate(calls: Calls) -> str:
    if not calls.elided:
        return "on the heap" if calls.allocations else "not elided here"
    if calls.elided >= len(calls.sites) and not calls.allocations:
        return "elided"
    return f"{calls.elided} elided, {calls.allocations or len(calls.sites) - calls.elided} on the heap"
