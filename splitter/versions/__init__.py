"""Translation between the textual IR of LLVM 15 to 22, with the same meaning and the same line numbers.

`rules.py` is the table of what differs. The source's version is never asked for: each rule looks for
its own construct, so a file that mixes dialects translates like any other.
"""

from typing import NamedTuple

from splitter.versions.rule import NEWEST, OLDEST, VERSIONS
from splitter.versions.rules import rules_for
from splitter.versions.source import Rewrite, Source, UntranslatableError

__all__ = ["NEWEST", "OLDEST", "VERSIONS", "Rewrite", "Translation", "UntranslatableError", "name_values", "translate"]


class Translation(NamedTuple):
    text: str
    rewrites: tuple[Rewrite, ...]


def translate(text: str, version: int, *, exact: bool = True) -> Translation:
    """`text` as LLVM `version` spells it. Raises UntranslatableError for what that version cannot express.

    A version after NEWEST gets NEWEST's spelling, and may know intrinsics that NEWEST does not.
    Without `exact`, unknown intrinsics stay, and lifetime markers that the version cannot express are dropped.
    The program then still behaves the same, but it may no longer show the bug that it showed.
    """
    if version < OLDEST:
        raise UntranslatableError(f"LLVM {version} is not supported: the oldest is {OLDEST}")
    source = Source(text, version, exact)
    for rule in rules_for(version, exact):
        if rule.is_needed(source):
            rule.apply(source)
    return Translation(source.text(), tuple(source.rewrites))


def name_values(text: str) -> str:
    """Names the unnamed values of coroutines: `%5` becomes `%v5` and block `7` becomes `bb7`."""
    if "@llvm.coro." not in text:
        return text
    from splitter.versions.numbering import name_coroutine_values

    source = Source(text, NEWEST)
    name_coroutine_values(source)
    return source.text()
