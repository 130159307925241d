"""One side of a comparison: a split module, in a spelling that it shares with the other side."""

import re
from collections import Counter, defaultdict
from functools import cache, cached_property

from splitter.ir.function import Function
from splitter.ir.module import Module
from splitter.ir.names import NAME, canonical
from splitter.releases import NEWEST_SPELLING, SPLITTER_SPELLING
from splitter.versions import translate
from triage.outputs.coroutines import SplitCoroutine, split_coroutines
from triage.outputs.names import NOOP_CLONE, SWITCH_CLONES

from .metadata import with_identities
from .reach import Reach
from .spelling import Spelling

_DEBUG_RECORD = re.compile(r"\n *+#dbg_\w++\((?>(?:[^()\n]++|\([^()\n]*+\))*)\)")
_DEBUG_LOCATION = re.compile(r" !dbg !\d+")
_NOT_AN_ADDRESS = r"(?!\s*=\s*type|, ptr [^,\n]+, i\d+ 0, i32 \d)"
_FRAME_TYPE_OUTSIDE_AN_ADDRESS = re.compile(rf'(%(?>[-\w.$]*\.Frame[.\d]*|"[^"\n]*\.Frame[.\d]*")){_NOT_AN_ADDRESS}')
#: The end of each of its matches, which is far quicker to look for, and seldom there.
_END_OF_SUCH_A_TYPE = re.compile(rf'\.Frame[.\d]*+"?+{_NOT_AN_ADDRESS}')
_NUMBERED = re.compile(r"([#!]\d+)")


class Side:
    """`version` is the older of the two sides' LLVMs. What that cannot spell was not in its input, and so goes."""

    def __init__(self, text: str, label: str, version: int = NEWEST_SPELLING, given: str = "") -> None:
        if version < SPLITTER_SPELLING:
            text = translate(text, version, exact=False).text
        self.text = translate(text, SPLITTER_SPELLING, exact=False, keeps_promises=version > SPLITTER_SPELLING).text
        self.label = label
        self.module = Module(self.text)
        self.functions = {function.ref: function for function in self.module.definitions}
        self.spelling = Spelling(self.module, version)
        self.coroutines = split_coroutines(self.module, Module(given) if given else None)
        #: The coroutines whose slots are known only by their offsets, here or on the other side.
        self.by_offset = {name for name, coroutine in self.coroutines.items() if not coroutine.type_name}
        reach = Reach(self.module, self.text)
        self.fixed_slots = cache(lambda name: reach.fixed_slots(self.coroutines[name]))

    def meet(self, other: "Side") -> None:
        """LLVM 23 gives frames no type, and its clones, with all calls of them, are not `fastcc`."""
        self.by_offset |= other.by_offset
        self.spelling.has_fast_clones = (
            self._clone_conventions() == {True}
            and other._clone_conventions() == {False}
            and not any(coroutine.type_name for coroutine in other.coroutines.values())
            and "fastcc void %" not in other.text
        )

    def _clone_conventions(self) -> set[bool]:
        clones = [each.functions.get(suffix) for each in self.coroutines.values() for suffix in SWITCH_CLONES]
        clones.append(self.functions.get(f"@{NOOP_CLONE}"))
        return {" fastcc " in clone.header_source for clone in clones if clone}

    @cached_property
    def frames(self) -> dict[Function, list[SplitCoroutine]]:
        """The coroutines whose frames each function uses."""
        frames = defaultdict(list)
        for coroutine in self.coroutines.values():
            for function in coroutine.addresses:
                frames[function].append(coroutine)
        return frames

    @cached_property
    def slot_types(self) -> set[str]:
        """The frames' types that serve only to address slots, and so are compared slot by slot."""
        otherwise = _FRAME_TYPE_OUTSIDE_AN_ADDRESS.findall(self.text) if _END_OF_SUCH_A_TYPE.search(self.text) else []
        return {coroutine.type_name for coroutine in self.coroutines.values()} - set(map(canonical, otherwise))

    @cached_property
    def mentioned_twice(self) -> set[str]:
        """The globals that something uses, besides being defined."""
        mentions = Counter(re.findall(f"@{NAME}", self.text))
        return {canonical(ref) for ref, count in mentions.items() if count > 1}

    def fingerprint(self, text: str) -> str:
        """Of a piece of the module, without parsing it. Pieces with equal fingerprints are the same."""
        # What looks like a number or debug info within a string is text, so such strings are repeated as they are.
        strings = [string for string in text.split('"')[1::2] if "!" in string or "#" in string]
        if "dbg" in text:
            text = _DEBUG_LOCATION.sub("", _DEBUG_RECORD.sub("", text) if "#dbg_" in text else text)
        parts = _NUMBERED.split(text)
        parts[1::2] = [self._meaning(ref) for ref in parts[1::2]]
        return with_identities(["".join(parts + strings)])[0]

    def _meaning(self, ref: str) -> str:
        return f"{{{self.spelling.group(ref)}}}" if ref[0] == "#" else self.spelling.metadata.name(ref)
