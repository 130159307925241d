"""Translation between the textual IR of LLVM 15 to 23, with the same meaning and the same line numbers.

`table.py` lists what differs. The source's version is never asked for: each row looks for its own
construct, so a file that mixes spellings translates like any other.
"""

from collections.abc import Callable
from typing import NamedTuple

from splitter.ir.collector import CollectorPaused
from splitter.releases import NEWEST_SPELLING, OLDEST, SPLITTER_SPELLING
from splitter.versions.numbering import name_coroutine_values
from splitter.versions.rows import Row
from splitter.versions.source import Rewrite, Source, UntranslatableError
from splitter.versions.table import rows_for

__all__ = ["Rewrite", "Translation", "UntranslatableError", "name_values", "translate", "translate_for_splitting"]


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
    source = Source(text, NEWEST_SPELLING)
    name_coroutine_values(source)
    return source.text()
