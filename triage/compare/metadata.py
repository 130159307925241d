"""Names metadata by what it holds, so that its numbering does not matter. Debug info has the empty name.

Two distinct nodes, such as alias scopes, may hold the same and yet mean different things. So a name ends with a mark
for each distinct node within it, and `with_identities` numbers those in the order in which a function meets them.
"""

import hashlib
import re
from functools import cached_property

from splitter.ir.metadata import KEPT_ON_STACK, members, node_text
from splitter.ir.module import Module
from splitter.ir.strings import STRING

MARK = "\1"
LONGEST_SHOWN = 40
DEEPEST = 50
MOST_MARKS = 2000
MOST_MARKS_SHOWN = 4

_ATTACHMENT = re.compile(rf'(![-\w.$\\]+)\s*(!\d+|!\w*[{{(](?:{STRING}|[^"])*?[}})](?=\s*,\s*![A-Za-z]|\s*$))')
_PART = re.compile(rf"!{STRING}|!\d+|\s*,\s*|\{{\s*|\s*\}}|\s+")
_FIRST_STRING = re.compile(r'!"[^"]{1,40}"')
_MARKS = re.compile(f"(?:{MARK}!\\d+{MARK})+")
#: A loop's node hangs on whichever branch closes it, only the inliner reads its own history, and the last is ours.
_LEFT_OUT = ("!llvm.loop", "!inline_history", KEPT_ON_STACK)
_LOOP_PROMISE = re.compile(r'!"(llvm\.loop\.(?:mustprogress|parallel_accesses))"')


class MetadataNames:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._names: dict[str, str] = {}
        self._attachments = {"": ""}
        self._open: list[str] = []

    def attachments(self, text: str) -> str:
        """`, !tbaa !5, !dbg !9` becomes `, !tbaa !{!"int" #3fa2c41b}`."""
        if text not in self._attachments:
            named = sorted((kind, self.name(node)) for kind, node in _ATTACHMENT.findall(text) if kind not in _LEFT_OUT)
            self._attachments[text] = "".join([f", {kind} {name}" for kind, name in named if name])
        return self._attachments[text]

    def loop_promises(self, attachments: str) -> list[str]:
        """Those properties of the loop that a branch closes which are more than hints."""
        loop = dict(_ATTACHMENT.findall(attachments)).get("!llvm.loop")
        nodes = [loop, *members(self._module, loop)] if loop else []
        return [promise for node in nodes for promise in _LOOP_PROMISE.findall(node_text(self._module, node))]

    def name(self, ref: str) -> str:
        """A short node is shown whole, and a long one by its first string and a hash."""
        if ref in self._names:
            return self._names[ref]
        if ref in self._open:
            return f"!self{MARK}{ref}{MARK}" if ref != self._open[-1] else "!self"
        if len(self._open) > DEEPEST:
            return f"{ref} of {self._digest}"
        text = node_text(self._module, ref) or ref
        content = text.removeprefix("distinct").lstrip()
        if content.startswith("!DI"):
            name = ""
        else:
            self._open.append(ref)
            spelt = _PART.sub(self._part, content)
            self._open.pop()
            is_distinct = content != text or "!self" in spelt
            marks = f"{MARK}{ref}{MARK}" * is_distinct + "".join(_MARKS.findall(spelt))
            name = _shortened(_MARKS.sub("", spelt))
            name += marks if marks.count(MARK) < MOST_MARKS else f" ({ref} of {self._digest})"
        self._names[ref] = name
        return name

    def _part(self, found: re.Match[str]) -> str:
        part = found[0].strip()
        if part.startswith("!"):
            return part if part[1] == '"' else self.name(part)
        return {",": ", ", "": " "}.get(part, part)

    @cached_property
    def _digest(self) -> str:
        """Of all metadata: a node that is too much to follow equals only itself, in a module with the same."""
        return _digest("".join(map(self._module.piece, self._module.names("!"))))


def with_identities(lines: list[str]) -> list[str]:
    """The lines of one function, with `'1'2` for the first and the second distinct node that they mention."""
    numbers: dict[str, int] = {}

    def numbered(marks: re.Match[str]) -> str:
        refs = marks[0].replace(MARK, " ").split()
        spelt = "".join([f"'{numbers.setdefault(ref, len(numbers) + 1)}" for ref in refs])
        return spelt if len(refs) <= MOST_MARKS_SHOWN else f"'{_digest(spelt)}"

    return [_MARKS.sub(numbered, line) if MARK in line else line for line in lines]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()[:8]


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_SHOWN:
        return text
    title = _FIRST_STRING.search(text)
    return f"!{{{title[0]} #{_digest(text)}}}" if title else f"!{{#{_digest(text)}}}"
