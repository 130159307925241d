"""Names metadata by what it holds, so that its numbering does not matter. Debug info has the empty name."""

import hashlib
import re

from splitter.ir.module import Module
from splitter.ir.reading.cursor import without_comments

_ATTACHMENT = re.compile(r'(![-\w.$\\]+) (!\d+|!\w*[{(](?:"[^"]*"|[^"])*?[})](?=, ![A-Za-z]|$))')
_PART = re.compile(r'!"[^"]*"|!\d+|\s+')
_FIRST_STRING = re.compile(r'!"[^"]{1,40}"')
LONGEST_SHOWN = 40
DEEPEST = 50


class MetadataNames:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._names: dict[str, str] = {}
        self._attachments = {"": ""}
        self._open: list[str] = []

    def attachments(self, text: str) -> str:
        """`, !tbaa !5, !dbg !9` becomes `, !tbaa !{!"int" #3fa2c41b}`."""
        if text not in self._attachments:
            # A loop's hints hang on whichever branch closes it, and the canonical form does not keep branches.
            named = sorted((kind, self.name(node)) for kind, node in _ATTACHMENT.findall(text) if kind != "!llvm.loop")
            self._attachments[text] = "".join([f", {kind} {name}" for kind, name in named if name])
        return self._attachments[text]

    def name(self, ref: str) -> str:
        """A short node is shown whole, and a long one by its first string and a hash."""
        if ref in self._names:
            return self._names[ref]
        if ref in self._open:
            return "!self"
        text = ref
        if ref[1:].isdigit():
            if ref not in self._module or len(self._open) > DEEPEST:
                return ref
            text = self._module.piece(ref).partition("=")[2]
        if text.lstrip().removeprefix("distinct").lstrip().startswith("!DI"):
            name = ""
        else:
            self._open.append(ref)
            name = _shortened(_PART.sub(self._part, without_comments(text).strip()))
            self._open.pop()
        self._names[ref] = name
        return name

    def _part(self, found: re.Match[str]) -> str:
        if found[0].isspace():
            return " "
        return found[0] if found[0][1] == '"' else self.name(found[0])


def _shortened(text: str) -> str:
    text = text.replace("{ ", "{").replace(" }", "}")
    if len(text) <= LONGEST_SHOWN:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()[:8]
    title = _FIRST_STRING.search(text)
    return f"!{{{title[0]} #{digest}}}" if title else f"!{{#{digest}}}"
