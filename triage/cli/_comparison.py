"""A comparison in a terminal: what its page shows, in the same order."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

import click

from triage.compare.bytemap import byte_map
from triage.compare.results import Comparison, CoroutinePair, Diff, Line, SplitFacts
from triage.compare.rows import DiffRow, Fold, marked, rows, unified
from triage.outputs.frames import Slot
from triage.report.printable import printable
from triage.sentences import counted

MAP_WIDTH = 64
MAP_SYMBOLS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
LONGEST_CELL = 60
SIGNS = {"a": ("-", "red"), "b": ("+", "green"), "": (" ", None)}
GUTTER = 7


class Printer:
    """Collects `lines`. With a `width`, the two sides stand side by side."""

    def __init__(self, labels: tuple[str, str], context: int, width: int) -> None:
        self.labels = labels
        self.context = context
        self.width = width
        self.lines: list[str] = []

    def _say(self, text: str = "", colour: str | None = None, bold: bool | None = None) -> None:
        self.lines.append(click.style(printable(text), fg=colour, bold=bold))

    def summary(self, comparison: Comparison) -> None:
        self._say(comparison.summary, bold=True)

    def details(self, comparison: Comparison, all_frames: bool, diffs: Sequence[Diff]) -> None:
        for remark in comparison.remarks:
            self._say(remark)
        for coroutine in comparison.coroutines:
            if all_frames or not coroutine.is_identical:
                self._coroutine(coroutine)
        for diff in diffs:
            self._diff(diff)
        if not comparison.same and comparison.unchanged_functions:
            self._say()
            self._say(f"Unchanged: {counted(comparison.unchanged_functions, 'function')}.")

    # Frames

    def _coroutine(self, coroutine: CoroutinePair) -> None:
        self._say()
        self._say(f"Coroutine {coroutine.readable}", bold=True)
        self._table([[label, _facts(split)] for label, split in zip(self.labels, coroutine.sides, strict=True)])
        for difference in coroutine.differences:
            self._say(f"  ! {difference}", "red")
        if not (coroutine.slots and any(split and split.frame for split in coroutine.sides)):
            return
        self._say()
        heads = ["", "slot", *[f"{label}: offset, size, align, type" for label in self.labels], ""]
        slots = [
            [
                _symbol(number),
                pair.name,
                _slot(pair.a),
                _slot(pair.b),
                "differs" if pair.difference else "moved" * pair.is_moved,
            ]
            for number, pair in enumerate(coroutine.slots)
        ]
        self._table([heads, *slots])
        self._say()
        self._table([[label, _map(coroutine, side)] for side, label in enumerate(self.labels)], longest=None)

    def _table(self, cells: list[list[str]], longest: int | None = 2 * LONGEST_CELL) -> None:
        widths = [max(len(cell[:longest]) for cell in column) for column in zip(*cells, strict=True)]
        for row in cells:
            self._say("  " + "  ".join([cell.ljust(width) for cell, width in zip(row, widths, strict=True)]).rstrip())

    # Code

    def _diff(self, diff: Diff) -> None:
        self._say()
        self._say(diff.readable if diff.name in ("", diff.readable) else f"{diff.readable}    @{diff.name}", bold=True)
        shown = list(rows(diff.stretches, context=self.context))
        if self.width:
            self._say(f"--- {self.labels[0]}".ljust(self.width // 2 + 1) + f"+++ {self.labels[1]}")
            for row in shown:
                self._beside(diff, row)
            return
        self._say(f"--- {self.labels[0]}", "red")
        self._say(f"+++ {self.labels[1]}", "green")
        for row, side in unified(shown):
            if isinstance(row, Fold):
                self._fold(row)
            else:
                a, b = _sides(diff, row)
                gutter = _gutter(a if side != "b" else None) + _gutter(b if side != "a" else None)
                self.lines.append(click.style(gutter, dim=True) + _styled(diff, row, side or "a")[0])

    def _fold(self, fold: Fold) -> None:
        self._say(f"{'':{GUTTER}}... {counted(len(fold.numbers), 'equal line')}", "cyan")

    def _beside(self, diff: Diff, row: DiffRow | Fold) -> None:
        if isinstance(row, Fold):
            self._fold(row)
            return
        room = max(self.width // 2 - GUTTER - 3, 20)
        gutters = [_gutter(line) for line in _sides(diff, row)]
        for left, right in zip_longest(_styled(diff, row, "a", room), _styled(diff, row, "b", room), fillvalue=""):
            filling = " " * (room + 2 - len(click.unstyle(left)))
            a, b = [click.style(gutter, dim=True) for gutter in gutters]
            self.lines.append(f"{a}{left}{filling} |{b}{right}")
            gutters = [_gutter(None)] * 2


def _facts(split: SplitFacts | None) -> str:
    if split is None:
        return "not split"
    frame = split.frame
    facts = [
        " ".join(split.functions) or "no other function",
        counted(split.suspend_points, "suspend point"),
        counted(split.tail_calls, "tail call"),
        f"{frame.size} bytes aligned to {frame.align}, {frame.padding} of padding" if frame else "no frame",
    ]
    return "; ".join(facts)


def _symbol(number: int) -> str:
    return MAP_SYMBOLS[number % len(MAP_SYMBOLS)]


def _slot(slot: Slot | None) -> str:
    if slot is None:
        return ""
    type_ = slot.type if len(slot.type) <= LONGEST_CELL else f"{slot.type[: LONGEST_CELL - 3]}..."
    shared = f" (shared: {', '.join(slot.values)})" if len(slot.values) > 1 else ""
    return f"{slot.offset:>5} {slot.size:>5} {slot.align:>3}  {type_}{shared}"


def _map(coroutine: CoroutinePair, side: int) -> str:
    """A letter for each slot and a dot for padding, in proportion."""
    return "".join(
        ("." if piece.pair is None else _symbol(piece.pair)) * max(round(piece.width), 1)
        for piece in byte_map(coroutine, side, min(coroutine.largest_frame, MAP_WIDTH), 1)
    )


def _sides(diff: Diff, row: DiffRow) -> tuple[Line | None, Line | None]:
    return None if row.a is None else diff.a[row.a], None if row.b is None else diff.b[row.b]


def _gutter(line: Line | None) -> str:
    return f"{line.source if line and line.source else '':>{GUTTER - 1}} "


def _styled(diff: Diff, row: DiffRow, side: str, room: int = 0) -> list[str]:
    """One side of a row behind its sign, with what differs in reverse video. With `room`, cut into lines that fit."""
    texts = [printable(line.text) if line else None for line in _sides(diff, row)]
    text = texts[side == "b"]
    if text is None:
        return [""]
    marks = marked(texts[0], texts[1])[side == "b"] if texts[0] and texts[1] and not row.same else []
    sign, colour = SIGNS["" if row.same else side]
    room = room or len(text) or 1
    lines = []
    for start in range(0, len(text) or 1, room):
        stop = start + room
        cuts = sorted({start, stop, *[end for mark in marks for end in (mark.start, mark.stop) if start < end < stop]})
        pieces = [
            click.style(text[first:last], fg=colour, reverse=any(first in mark for mark in marks) or None)
            for first, last in pairwise(cuts)
        ]
        lines.append(click.style(f"{sign} ", fg=colour) + "".join(pieces))
    return lines
