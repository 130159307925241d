"""Translation between the textual IR of LLVM 15 to 23, with the same meaning and the same line numbers.

`table.py` lists what differs. The source's version is never asked for: each row looks for its own
construct, so a file that mixes spellings translates like any other.
"""

from typing import NamedTuple

from splitter.ir.collector import CollectorPaused
from splitter.releases import NEWEST_SPELLING, OLDEST
from splitter.versions.numbering import name_coroutine_values
from splitter.versions.source import Rewrite, Source, UntranslatableError
from splitter.versions.table import rows_for

__all__ = ["Rewrite", "Translation", "UntranslatableError", "name_values", "require_expressible", "translate"]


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
    with CollectorPaused():
        for row in rows_for(version):
            is_left_out = (row.is_refusal and not exact) or (row.drops_a_promise and keeps_promises)
            if not is_left_out and row.is_needed(source):
                row.apply(source)
    return Translation(source.text(), tuple(source.rewrites))


def require_expressible(text: str, version: int) -> None:
    """Raises UntranslatableError for what a translation without `exact` has left in, and the version does not know."""
    source = Source(text, version)
    for row in rows_for(version):
        if row.is_refusal and row.is_needed(source):
            row.apply(source)


def name_values(text: str) -> str:
    """Names the unnamed values of coroutines: `%5` becomes `%v5` and block `7` becomes `bb7`."""
    if "@llvm.coro." not in text:
        return text
    source = Source(text, NEWEST_SPELLING)
    name_coroutine_values(source)
    return source.text()
