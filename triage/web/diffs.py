"""Turns a stretch of a diff into rows of HTML. Any diff is sent a window at a time."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from typing import NamedTuple

from django.utils.safestring import SafeString

from triage.cases.models import Blob
from triage.compare import raw
from triage.compare.names import SYMBOL
from triage.compare.results import Diff, Line, Stretch
from triage.compare.rows import DiffRow, Fold, marked, row_count, rows, unified
from triage.web import listing
from triage.web.highlighting import tokens

WINDOW = 120  # rows
LONGEST_SHOWN = 2000  # characters of a line; a longer one is shown around its first difference
LONGEST_COMMENT = 110
SIGNS = {"a": "\N{MINUS SIGN}", "b": "+", "": "#"}


class Cell(NamedTuple):
    """One side of a row. `source` is the line in that side's output, or 0."""

    source: int
    html: SafeString


class Column(NamedTuple):
    """`side` is `a` or `b` for a line that differs. Each source is the address of an output, and a line of it."""

    side: str
    sign: str
    sources: list[tuple[str, int]]
    html: SafeString


class Shown(NamedTuple):
    """A row of the table: two columns side by side, or one. In a unified diff, two of these may share a number."""

    number: int
    same: bool
    columns: list[Column | None]
    starts_change: bool
    has_id: bool


@dataclass(frozen=True)
class Window:
    entries: list[Shown | Fold]
    following: int  # the row that comes next, or 0 at the end
    rows_left: int


class Layout(NamedTuple):
    outputs: tuple[str, str]  # the addresses of the two listings
    is_unified: bool

    def columns(self, row: DiffRow, cells: tuple[Cell | None, Cell | None], only: str) -> list[Column | None]:
        """In a unified diff, `only` is the side to show of a row that differs."""
        sides = ("", "") if row.same else ("a", "b")
        if not self.is_unified:
            return [
                Column(side, SIGNS[side], [(output, cell.source)], cell.html) if cell else None
                for side, output, cell in zip(sides, self.outputs, cells, strict=True)
            ]
        shown = [cell if side == only else None for side, cell in zip(sides, cells, strict=True)]
        sources = [(output, cell.source if cell else 0) for output, cell in zip(self.outputs, shown, strict=True)]
        return [Column(only, SIGNS[only], sources, next(cell.html for cell in shown if cell))]


@dataclass(frozen=True)
class Section:
    """A diff on a page. `lines` gives one side's lines for a range of positions."""

    key: str
    name: str
    title: str
    stretches: Sequence[Stretch]
    lines: Callable[[int, range], Sequence[Line]]
    symbols: Mapping[str, str]
    sources: Callable[[int], Iterable[int]]  # for each of one side's lines, its number in that side's output, or 0

    @classmethod
    def of_diff(cls, diff: Diff, symbols: Mapping[str, str]) -> "Section":
        sides = diff.a, diff.b
        return cls(
            "f" + key_of(diff.name),
            diff.name,
            diff.readable,
            diff.stretches,
            lambda side, span: sides[side][span.start : span.stop],
            symbols,
            lambda side: (line.source for line in sides[side]),
        )

    @classmethod
    def of_texts(cls, stretches: Sequence[Stretch], outputs: Sequence[Blob]) -> "Section":
        def lines(side: int, span: range) -> list[Line]:
            numbers = range(span.start + 1, span.stop + 1)
            found = zip(listing.raw_lines(outputs[side], numbers), numbers, strict=False)
            return [Line(text.decode(errors="replace"), number) for text, number in found]

        return cls("raw", "", raw.TITLE, stretches, lines, {}, lambda side: range(1, outputs[side].lines + 1))

    @property
    def removed(self) -> int:
        return sum(stretch.a_count for stretch in self.stretches if not stretch.same)

    @property
    def added(self) -> int:
        return sum(stretch.b_count for stretch in self.stretches if not stretch.same)

    def nearest(self, side: int, source: int) -> tuple[float, int]:
        """How far from this line of an output the nearest that it shows is, and in which row."""
        distances = ((abs(line - source), position) for position, line in enumerate(self.sources(side)) if line)
        distance, position = min(distances, default=(math.inf, 0))
        row = 1
        for stretch in self.stretches:
            start, count = (stretch.b_start, stretch.b_count) if side else (stretch.a_start, stretch.a_count)
            if start <= position < start + count:
                return distance, row + position - start
            row += max(stretch.a_count, stretch.b_count)
        return math.inf, 1

    def window(self, layout: Layout, start: int = 1, stop: int = 0, unfolded: range = range(0)) -> Window:
        """From row `start` on, and with a `stop` only up to there."""
        stop = stop or row_count(self.stretches) + 1
        chosen: list[DiffRow | Fold] = []
        following = start
        for entry in islice(rows(self.stretches, start, unfolded=unfolded), WINDOW):
            if following >= stop:
                break
            following = min(entry.numbers.stop, stop) if isinstance(entry, Fold) else entry.number + 1
            chosen.append(Fold(range(entry.numbers.start, following)) if isinstance(entry, Fold) else entry)

        cells = self._cells([entry for entry in chosen if isinstance(entry, DiffRow)])
        entries: list[Shown | Fold] = []
        for entry, side in unified(chosen) if layout.is_unified else [(entry, "") for entry in chosen]:
            if isinstance(entry, Fold):
                entries.append(entry)
                continue
            is_first = side != "b" or entry.a is None
            columns = layout.columns(entry, cells[entry.number], side)
            entries.append(Shown(entry.number, entry.same, columns, entry.starts_change and is_first, is_first))
        return Window(entries, following if following < stop else 0, stop - following)

    def _cells(self, chosen: list[DiffRow]) -> dict[int, tuple[Cell | None, Cell | None]]:
        first, second = self._fetch(0, [row.a for row in chosen]), self._fetch(1, [row.b for row in chosen])
        cells = {}
        for row in chosen:
            a, b = first.get(row.a), second.get(row.b)
            texts = _clipped(a.text if a else "", b.text if b else "")
            marks = marked(*texts) if a and b and not row.same else ([], [])
            left = Cell(a.source, self._html(texts[0], marks[0], row.same)) if a else None
            right = (
                Cell(b.source, left.html if left and row.same else self._html(texts[1], marks[1], row.same))
                if b
                else None
            )
            cells[row.number] = left, right
        return cells

    def _fetch(self, side: int, positions: list[int | None]) -> dict[int | None, Line]:
        present = [position for position in positions if position is not None]
        span = range(present[0], present[-1] + 1) if present else range(0)
        return dict(zip(span, self.lines(side, span), strict=False))

    def _html(self, text: str, marks: list[range], is_same: bool) -> SafeString:
        """Coloured, with what differs marked. A mangled name is explained on hovering, or in a change beside it."""
        cuts = sorted({end for mark in marks for end in (mark.start, mark.stop)})
        parts = []
        start = 0
        for css_class, token in tokens(text):
            stop = start + len(token)
            title = f' title="{escape(self.symbols[token])}"' if token in self.symbols else ""
            for end in [*[cut for cut in cuts if start < cut < stop], stop]:
                piece = escape(text[start:end])
                piece = f'<span class="{css_class}"{title}>{piece}</span>' if css_class else piece
                parts.append(f"<mark>{piece}</mark>" if any(start in mark for mark in marks) else piece)
                start = end
        if not is_same and (symbol := SYMBOL.search(text)) and (readable := self.symbols.get(symbol[0])):
            shortened = readable if len(readable) <= LONGEST_COMMENT else f"{readable[:LONGEST_COMMENT]}…"
            parts.append(f'<span class="t-comment demangled">  ; {escape(shortened)}</span>')
        return SafeString("".join(parts))


def key_of(name: str) -> str:
    """Stands for a symbol in an address or an id."""
    return hashlib.sha256(name.encode()).hexdigest()[:8]


def _clipped(first: str, second: str) -> tuple[str, str]:
    if max(len(first), len(second)) <= LONGEST_SHOWN:
        return first, second
    differs_at = next((position for position, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    if differs_at is None:
        differs_at = 0 if first == second else min(len(first), len(second))
    start = max(differs_at - LONGEST_SHOWN // 2, 0)
    stop = start + LONGEST_SHOWN
    left, right = ["…" * (start > 0) + text[start:stop] + "…" * (len(text) > stop) for text in (first, second)]
    return left, right
