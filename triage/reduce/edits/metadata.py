"""Edits of metadata, made on the text: debug info can be nine tenths of a module."""

import re
from collections.abc import Iterator
from functools import partial

from splitter.ir.strings import STRING, substitute

from ..draft import Draft, Edit

# Those that point into the debug info, and so go with it.
_DEBUG_KINDS = ("dbg", "DIAssignID", "heapallocsite", "llvm.loop", "llvm.dbg.cu")
_ATTACHMENT = re.compile(r" !([\w.]+) ![\d{]")
_RECORD = r"\n[ \t]*+(?:#dbg_|(?:tail )?call void @llvm\.dbg\.)[^\n]*+"
_FIELD = re.compile(rf"({STRING})|, (?:\w+: )?!\d+(?=[,)}}])|(?<=\{{)!\d+(?=[,}}])")


def debug_info(draft: Draft) -> Iterator[Edit]:
    if "!llvm.dbg.cu" in draft.module or any(" !dbg " in function.source for function in draft.module.definitions):
        yield partial(_remove, draft, _DEBUG_KINDS)


def other_kinds(draft: Draft) -> Iterator[Edit]:
    """Removes every attachment of a kind such as `!tbaa`, or a list such as `!llvm.ident`."""
    module = draft.module
    named = [name[1:] for name in module.names("!") if not name[1].isdigit()]
    attached = [kind for name in module.names("@") for kind in _ATTACHMENT.findall(module.piece(name))]
    for kind in dict.fromkeys([*named, *attached]):
        if kind not in ("dbg", "llvm.dbg.cu"):
            yield partial(_remove, draft, (kind,))


def references(draft: Draft) -> Iterator[Edit]:
    """For a fault that needs metadata: takes a member out of a list, or a field out of a node."""
    for name in draft.module.names("!"):
        for found in _FIELD.finditer(draft.module.piece(name)):
            if not found[1] and not _is_required(found[0], found.string):
                yield partial(_cut, draft, name, found[0])


def _remove(draft: Draft, kinds: tuple[str, ...]) -> None:
    for kind in kinds:
        if f"!{kind}" in draft.module:
            draft.module.remove(f"!{kind}")
    draft.rewrites.append(partial(_without, kinds))


def _without(kinds: tuple[str, ...], text: str) -> str:
    attachment = rf",? !(?:{'|'.join(map(re.escape, kinds))}) !(?:\d+|\{{\}})"
    return substitute(f"{attachment}|{_RECORD}" if "dbg" in kinds else attachment, "", text)


def _is_required(field: str, node: str) -> bool:
    is_local = any(kind in node for kind in ("!DILocation(", "!DILocalVariable(", "!DILexicalBlock", "!DILabel("))
    return node.startswith("!llvm.dbg.cu") or field.startswith(", unit:") or (is_local and field.startswith(", scope:"))


def _cut(draft: Draft, name: str, field: str) -> None:
    rest = re.sub(rf"(?<!^){re.escape(field)}(?!\d)", "", draft.module.piece(name), count=1)
    draft.module.set_piece(name, rest.replace("!{, ", "!{", 1))
