"""One side of a comparison: a split module, in a dialect that it shares with the other side."""

import re
from collections import Counter
from functools import cached_property

from splitter.ir.module import Module
from splitter.ir.names import NAME, canonical
from splitter.releases import SPLITTER_SPELLING
from splitter.versions import translate

from .frames import FrameFacts, read_frames
from .spelling import Spelling

# Promises that older versions cannot spell, and that translation therefore drops. Each starts with a plain word,
# which lets a search skip quickly over a large module.
NEWER_PROMISES = tuple(
    re.compile(pattern)
    for pattern in (
        r" dead_on_unwind\b",
        r" dead_on_return\b",
        r" writable\b",
        r" noext\b",
        r" nocreateundeforpoison\b",
        r" nofpclass\([^()]*\)",
        r" range\([^()]*\)",
        r" initializes\((?:\([^()]*\)(?:, )?)*\)",
        r" captures\((?!none\))[^()]*\)",
        r" nneg\b",
        r" disjoint\b",
        r" samesign\b",
        r" nu(?<=trunc nu)w(?: nsw)?\b| nsw(?<=trunc nsw)\b",
        r" nu(?:(?<=getelementptr nu)|(?<=inbounds nu))(?:sw nu)?s?w\b",
        r" coro_elide_safe\b",
        r" coro_only_destroy_when_complete\b",
        r", !coro\.outside\.frame !(?:\d+|\{\})",
    )
)
_DEBUG_LOCATION = re.compile(r" !dbg !\d+")
_DEBUG_RECORD = re.compile(r"\n *#dbg_.*")
_NUMBERED = re.compile(r"([#!]\d+)")


def in_one_dialect(first: str, second: str) -> tuple[str, str]:
    """Each without the promises that the other never makes, and perhaps could not. Lines keep their numbers."""
    for promise in NEWER_PROMISES:
        made = promise.search(first), promise.search(second)
        if not all(made):
            first = promise.sub("", first) if made[0] else first
            second = promise.sub("", second) if made[1] else second
    return first, second


def in_newest_dialect(text: str) -> str:
    return translate(text, SPLITTER_SPELLING, exact=False).text


class Output:
    def __init__(self, text: str, label: str) -> None:
        self.text = text
        self.label = label
        self.module = Module(text)
        self.functions = {function.ref: function for function in self.module.definitions}
        self.spelling = Spelling(self.module)
        self.coroutines = read_frames(self.module, text)

    @cached_property
    def frames(self) -> dict[str, FrameFacts]:
        """By the name of their type."""
        return {facts.type_name: facts for facts in self.coroutines.values() if facts.type_name}

    @cached_property
    def mentioned_twice(self) -> set[str]:
        """The globals that something uses, besides being defined."""
        mentions = Counter(re.findall(f"@{NAME}", self.text))
        return {canonical(ref) for ref, count in mentions.items() if count > 1}

    def fingerprint(self, text: str) -> list[str]:
        """Of a piece of the module, without parsing it. Pieces with equal fingerprints are the same."""
        if "dbg" in text:
            text = _DEBUG_LOCATION.sub("", _DEBUG_RECORD.sub("", text) if "#dbg_" in text else text)
        parts = _NUMBERED.split(text)
        parts[1::2] = [self._meaning(ref) for ref in parts[1::2]]
        return parts

    def _meaning(self, ref: str) -> str:
        return self.spelling.group(ref) if ref[0] == "#" else self.spelling.metadata.name(ref)
