"""Translation between the textual IR of LLVM 15 to 23, with the same meaning and the same line numbers.

`table.py` lists what differs. The source's version is never asked for: each row looks for its own
construct, so a file that mixes spellings translates like any other.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from splitter.ir.collector import CollectorPaused
from splitter.ir.errors import IRError
from splitter.ir.reading.pieces import find_definitions
from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from splitter.versions.numbering import name_coroutine_values
from splitter.versions.rows import Row
from splitter.versions.source import Rewrite, Source, UntranslatableError
from splitter.versions.table import rows_for

__all__ = ["Rewrite", "Translation", "UntranslatableError", "name_values", "translate", "translate_for_splitting"]

_BETWEEN = "\n\0\n"


class Translation(NamedTuple):
    text: str
    rewrites: tuple[Rewrite, ...]


def translate(text: str, version: int, *, exact: bool = True, keeps_promises: bool = False) -> Translation:
    """`text` as LLVM `version` spells it. Raises UntranslatableError for what that version cannot express.

    A version after NEWEST_SPELLING gets that spelling, and may know intrinsics that we do not.
    Without `exact`, unknown intrinsics stay, and lifetime markers that the version cannot express are dropped.
    The program then still behaves the same, but it may no longer show the bug that it showed.
    With `keeps_promises`, newer attributes and flags stay: our own reader takes them, though the version does not.
    """
    if version < OLDEST:
        raise UntranslatableError(f"LLVM {version} is not supported: the oldest is {OLDEST}")
    source = Source(text, version, exact)
    _apply(source, lambda row: (exact or not row.is_refusal) and not (keeps_promises and row.drops_a_promise))
    return Translation(source.text(), tuple(source.rewrites))


def translate_for_splitting(text: str) -> str:
    """Without `exact`, but it raises UntranslatableError for what is then left that the splitter's LLVM lacks."""
    source = Source(text, SPLITTER_SPELLING, exact=False)
    _apply(source, lambda row: not row.is_refusal)
    text = source.text()
    _apply(Source(text, SPLITTER_SPELLING) if source.is_changed else source, lambda row: row.is_refusal)
    return text


def _apply(source: Source, is_wanted: Callable[[Row], bool]) -> None:
    with CollectorPaused():
        for row in filter(is_wanted, rows_for(source.version)):
            if row.is_needed(source):
                row.apply(source)


def name_values(text: str) -> str:
    """Names the unnamed values of coroutines: `%5` becomes `%v5` and block `7` becomes `bb7`."""
    if "@llvm.coro." not in text:
        return text
    stretches = _cut_at_coroutines(text)
    source = Source(_BETWEEN.join(stretches[::2]), NEWEST_SPELLING)
    name_coroutine_values(source)
    stretches[::2] = source.text().split(_BETWEEN, len(stretches) // 2)
    return "".join(stretches)


def _cut_at_coroutines(text: str) -> list[str]:
    """By turns what naming has to see, which is the types and the coroutines, and what it can pass over."""
    try:
        functions = list(find_definitions("\n" + text))
    except IRError:
        return [text]
    has_late_types = not functions or text.find("= type", functions[0].start) >= 0
    if has_late_types or any(sign in text for sign in ("blockaddress", "/*", "\0")):
        return [text]
    coroutines = [each for each in functions if text.find("@llvm.coro.", each.start, each.end) >= 0]
    cuts = [0, functions[0].start - 1, *(place - 1 for each in coroutines for place in (each.start, each.end))]
    return [text[start:end] for start, end in pairwise([*cuts, len(text), len(text)])]
