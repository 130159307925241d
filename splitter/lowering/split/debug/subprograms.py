"""A subprogram describes one function, so each clone gets its own, and a copy of every node that lies within it."""

import re

from splitter.ir.function import Function
from splitter.ir.metadata import add_node, field, members, node_text, with_field
from splitter.ir.names import bare
from splitter.ir.strings import STRING
from splitter.ir.values import Metadata

_KIND = re.compile(r"(?:distinct\s+)?!(\w*)")
_SCOPED = frozenset({"DILocation", "DILexicalBlock", "DILexicalBlockFile", "DILocalVariable", "DILabel"})
# Each pattern's one group is a ref that leads towards the subprogram.
_SCOPE_REF = re.compile(rf'(?:scope|inlinedAt): *(!\d+)(?=[^"]*+(?>(?:{STRING}[^"]*+)*)$)')
_ANY_REF = re.compile(r"(!\d+)")
_ATTACHED_REF = re.compile(r"(?:!llvm\.loop|!DIAssignID) (!\d+)")


def _cut_at_refs(pattern: re.Pattern[str], text: str) -> list[str]:
    """Text, ref, text, ..."""
    parts: list[str] = []
    position = 0
    for found in pattern.finditer(text):
        parts += (text[position : found.start(1)], found[1])
        position = found.end(1)
    return [*parts, text[position:]]


class Subprogram:
    """That of a coroutine. Which nodes lie within it is worked out once, for all the clones."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.module = function.module
        self.ref = function.header.attachments["!dbg"]
        self._parts: dict[str, list[str]] = {}
        self._is_inside = {self.ref: True}

    def parts(self, ref: str) -> list[str]:
        if ref not in self._parts:
            text = node_text(self.module, ref)
            kind = found[1] if (found := _KIND.match(text)) else None
            if kind in _SCOPED:
                self._parts[ref] = _cut_at_refs(_SCOPE_REF, text)
            else:
                self._parts[ref] = _cut_at_refs(_ANY_REF, text) if kind == "" else [text]
            if kind == "DIAssignID":
                self._is_inside[ref] = True
        return self._parts[ref]

    def holds(self, ref: str) -> bool:
        path = [ref]
        while ref not in self._is_inside:
            node = path[-1]
            leads = self.parts(node)[1::2]
            unknown = [lead for lead in leads if lead not in self._is_inside and lead not in path]
            if unknown:
                path.append(unknown[0])
            else:
                self._is_inside.setdefault(path.pop(), any(self._is_inside.get(lead) for lead in leads))
        return self._is_inside[ref]

    def give_copy_to(self, clone: Function) -> None:
        copies = _Copies(self)
        copies[self.ref] = clone.header.attachments["!dbg"] = self.module.fresh_numbered("!")
        for block in clone.blocks:
            for instruction in block.instructions:
                instruction.location = copies[instruction.location]
                if instruction.opcode == "debug":
                    instruction.operands = [
                        Metadata(copies[each.ref])
                        if type(each) is Metadata and "!DIExpression" not in each.ref
                        else each
                        for each in instruction.operands
                    ]
                elif "!llvm.loop" in instruction.attachments or "!DIAssignID" in instruction.attachments:
                    instruction.attachments = copies.joined(_cut_at_refs(_ATTACHED_REF, instruction.attachments))
        add_node(self.module, self._text_for(clone, copies), copies[self.ref])
        copies.write()

    def _text_for(self, clone: Function, copies: "_Copies") -> str:
        text = node_text(self.module, self.ref)
        own_name = field(text, "linkageName").strip('"') or bare(self.function.ref)
        name = f'"{own_name}{bare(clone.ref).removeprefix(bare(self.function.ref))}"'
        text = with_field(text, "linkageName", name)
        if (declaration := field(text, "declaration")).startswith("!"):
            renamed = with_field(node_text(self.module, declaration), "linkageName", name)
            text = with_field(text, "declaration", add_node(self.module, renamed))
        if retained := field(text, "retainedNodes"):
            kept = [copies[member] for member in members(self.module, retained) if self.holds(member)]
            text = with_field(text, "retainedNodes", add_node(self.module, f"!{{{', '.join(kept)}}}"))
        return text


class _Copies(dict[str, str]):
    """One clone's node for each of the coroutine's. New nodes get a number at once, and their text from `write`."""

    def __init__(self, subprogram: Subprogram) -> None:
        super().__init__({"": ""})
        self._subprogram = subprogram
        self._unwritten: list[str] = []

    def __missing__(self, ref: str) -> str:
        if not self._subprogram.holds(ref):
            copy = ref
        elif ref[1:].isdigit():
            copy = self._subprogram.module.fresh_numbered("!")
            self._unwritten.append(ref)
        else:
            copy = self.joined(self._subprogram.parts(ref))
        self[ref] = copy
        return copy

    def joined(self, parts: list[str]) -> str:
        parts = parts[:]
        parts[1::2] = [self[ref] for ref in parts[1::2]]
        return "".join(parts)

    def write(self) -> None:
        for ref in self._unwritten:
            add_node(self._subprogram.module, self.joined(self._subprogram.parts(ref)), self[ref])
