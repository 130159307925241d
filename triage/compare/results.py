"""What a comparison gives: plain values, which msgspec turns into JSON and back. The two sides are `a` and `b`."""

from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from triage.outputs.frames import Frame, Slot


class Line(msgspec.Struct, frozen=True, order=True, array_like=True, gc=False):
    """A line of the canonical form. `source` is the line of the output that it comes from, or 0.

    There are so many that, as tuples, they would set off a search of the whole heap for garbage.
    """

    text: str
    source: int


class Stretch(NamedTuple):
    """A run of lines that are the same on both sides, or that are not. Starts count from 0."""

    same: bool
    a_start: int
    a_count: int
    b_start: int
    b_count: int


@dataclass(frozen=True)
class Diff:
    """A function that differs, or with an empty `name` all that differs outside functions."""

    name: str  # without the @ and quotes
    readable: str  # demangled
    a: list[Line]
    b: list[Line]
    stretches: list[Stretch]


@dataclass(frozen=True)
class SlotPair:
    """The slots that serve one purpose on the two sides. `name` is what the canonical form calls both."""

    name: str
    a: Slot | None
    b: Slot | None
    difference: str = ""  # in words; empty if they are alike but for their place

    @property
    def is_moved(self) -> bool:
        return self.a is not None and self.b is not None and self.a.offset != self.b.offset


@dataclass(frozen=True)
class SplitFacts:
    """What one side made of a coroutine."""

    functions: tuple[str, ...]  # what each adds to the coroutine's name, such as `.resume`
    suspend_points: int
    tail_calls: int  # guaranteed ones
    frame: Frame | None  # None if no frame is needed, or later passes have left no trace of it


@dataclass(frozen=True)
class CoroutinePair:
    name: str
    readable: str
    a: SplitFacts | None
    b: SplitFacts | None
    slots: list[SlotPair]
    differences: list[str]  # in words, of the facts above

    @property
    def sides(self) -> tuple[SplitFacts | None, SplitFacts | None]:
        return self.a, self.b

    @property
    def is_identical(self) -> bool:
        """Whether the facts above are the same, even the places of the slots. The code may still differ."""
        return not self.differences and not any(pair.is_moved for pair in self.slots)

    @property
    def largest_frame(self) -> int:
        return max([split.frame.size for split in self.sides if split and split.frame], default=0)


@dataclass(frozen=True)
class Comparison:
    """`summary` is one sentence. It and all other words call the sides by the labels that `compare` was given."""

    same: bool
    summary: str
    coroutines: list[CoroutinePair] = field(default_factory=list)
    diffs: list[Diff] = field(default_factory=list)
    unchanged_functions: int = 0
    remarks: list[str] = field(default_factory=list)  # what was not compared, and why
    symbols: dict[str, str] = field(default_factory=dict)  # those in the diffs, such as `@_Z1fv`, demangled
