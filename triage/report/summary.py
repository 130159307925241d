"""A comparison of two toolchains in Markdown that fits a pull request's comment, which takes 65,536 characters."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from triage.costs.changes import CostChange
from triage.costs.records import quoted

from .markdown import words
from .printable import printable

MOST_ROWS = 20  # of each of the three tables
LONGEST_CELL = 600


class FaultRow(NamedTuple):
    change: str
    case: str
    before: str
    after: str
    message: str


class CostRow(NamedTuple):
    change: CostChange
    files: int
    fails: bool


def render(
    sides: tuple[str, str], verdict: str, totals: Sequence[str], faults: Sequence[FaultRow], costs: Sequence[CostRow]
) -> str:
    base, candidate = map(quoted, sides)
    blocks = [f"### Coroutines from {base} to {candidate}", f"**{verdict}**"]
    blocks.append("\n".join(f"- {words(line)}" for line in totals))
    if faults:
        rows = [[each.change, quoted(each.case), each.before, each.after, _gist(each.message)] for each in faults]
        blocks += ["#### Faults", _table(["Change", "Case", base, candidate, "Details"], rows)]
    if worse := [each for each in costs if each.change.kind.is_worse]:
        blocks += ["#### Costs", _costs(worse)]
    if better := [each for each in costs if not each.change.kind.is_worse]:
        blocks += [f"<details><summary>Improvements: {len(better):,}</summary>", _costs(better), "</details>"]
    return "\n\n".join(blocks) + "\n"


def _costs(costs: Sequence[CostRow]) -> str:
    rows = [
        [
            f"**{change.kind.label}** (fails)" if fails else change.kind.label,
            (quoted(change.place) if change.place else "") + f", in {files:,} files" * (files > 1),
            change.sentence,
        ]
        for change, files, fails in costs
    ]
    return _table(["Change", "Where", "What and why"], rows)


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [" | ".join(map(_cell, row)) for row in (heads, ["---"] * len(heads), *rows[:MOST_ROWS])]
    rest = f"\n\nAnd {len(rows) - MOST_ROWS:,} more." if len(rows) > MOST_ROWS else ""
    return "\n".join(f"| {line} |" for line in lines) + rest


def _cell(text: str) -> str:
    """A bar would end the cell even within code."""
    text = printable(text).replace("|", "\\|")
    if len(text) <= LONGEST_CELL:
        return text
    cut = text[:LONGEST_CELL].rstrip("\\`")
    return f"{cut}…{'`' * (cut.count('`') % 2)}"


def _gist(message: str) -> str:
    return words(textwrap.shorten(message.replace("`", "'"), 160))
