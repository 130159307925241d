"""A coroutine's two frames, ready for a table and two byte maps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from splitter.explanation import Decision
from splitter.ir.names import bare
from triage.cases.models import Run
from triage.compare.bytemap import Piece, byte_map
from triage.compare.results import CoroutinePair, SlotPair

MAP_WIDTH = 1000
NARROWEST = 16
CHARACTER_WIDTH = 7.5
MOST_SLOTS = 200

Decisions = Mapping[str, Mapping[str, Decision]]
"""By the coroutine's name, and then by the value's."""


class SlotRow(NamedTuple):
    number: int  # from 1, as the byte maps show it
    pair: SlotPair
    decisions: list[Decision]  # the splitter's, if the two sides place these values differently


class Patch(NamedTuple):
    """A piece of a byte map."""

    piece: Piece
    middle: float
    kind: str
    label: str
    title: str

    @classmethod
    def of(cls, piece: Piece, kind: str = "padding", names: str = "padding", shown: str = "") -> "Patch":
        """Its label has its number, and what is `shown` of its names, as far as they fit."""
        labels = [] if piece.pair is None else [f"{piece.pair + 1} {shown or names}", str(piece.pair + 1)]
        label = next((each for each in labels if len(each) * CHARACTER_WIDTH <= piece.width), "")
        title = f"{names}: {piece.size} bytes at offset {piece.offset}"
        return cls(piece, piece.start + piece.width / 2, kind, label, title)


def splitter_decisions(runs: Iterable[Run]) -> Decisions:
    """They explain a difference between two versions of opt as well, since all name their values alike."""
    splitter = next((run for run in runs if run.implementation.traits.is_ours), None)
    return {
        bare("@" + explanation.function.removeprefix("@")): {each.value: each for each in explanation.decisions}
        for explanation in (splitter.details.explanations if splitter else ())
    }


@dataclass(frozen=True)
class FramePair:
    coroutine: CoroutinePair
    decisions: Decisions

    @property
    def rows(self) -> list[SlotRow]:
        """If there are too many, those that differ come first."""
        numbered = list(enumerate(self.coroutine.slots, 1))
        if len(numbered) > MOST_SLOTS:
            numbered.sort(key=lambda each: (not each[1].difference, not each[1].is_moved))
        return [SlotRow(number, pair, self._decisions(pair)) for number, pair in numbered[:MOST_SLOTS]]

    @property
    def rows_left_out(self) -> int:
        return len(self.coroutine.slots[MOST_SLOTS:])

    def _decisions(self, pair: SlotPair) -> list[Decision]:
        decided = self.decisions.get(self.coroutine.name, {})
        values = dict.fromkeys(value for slot in (pair.a, pair.b) if slot for value in slot.values)
        return [decided[value] for value in values if value in decided] if pair.difference or pair.is_moved else []

    @property
    def maps(self) -> list[list[Patch]]:
        """Empty where a frame has more slots than a bar can show."""
        if self.rows_left_out:
            return []
        return [
            [self._patch(piece, side) for piece in byte_map(self.coroutine, side, MAP_WIDTH, NARROWEST)]
            for side in (0, 1)
        ]

    def _patch(self, piece: Piece, side: int) -> Patch:
        if piece.pair is None:
            return Patch.of(piece)
        pair = self.coroutine.slots[piece.pair]
        slot = (pair.a, pair.b)[side]
        names = ", ".join(slot.values) if slot and slot.values else pair.name
        return Patch.of(piece, "differs" if pair.difference else "moved" if pair.is_moved else "", names)
