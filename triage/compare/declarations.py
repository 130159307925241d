"""The diff of all that stands outside functions: the target, assembly, types, global variables and declarations."""

import re

from splitter.ir.errors import IRError
from splitter.ir.layout import DataLayout
from splitter.ir.metadata import members, node_text
from splitter.ir.strings import STRING, find_in_code
from splitter.ir.targets import inferred_layout
from splitter.ir.types import KEYWORD_TYPES, PTR, int_type

from .matching import diff_lines
from .metadata import with_identities
from .results import Diff, Line
from .sides import Side
from .spelling import tidy

TITLE = "Outside functions"
_INTRINSIC = re.compile(r'@"?llvm\.(?!(?:compiler\.)?used|global_[cd]tors)')
_SEEN_ONLY_WHERE_USED = re.compile(r"\s*(?:declare\s|[%$]|\S+\s*=\s*(?:external|extern_weak)\s)")
_LOCAL = re.compile(r"\s*\S+\s*=\s*(?:private|internal)\s")
#: What a newer LLVM adds to the layout of a known target when it reads a module.
_ADDED_ON_READING = re.compile(r"i128:128|p27[0-2]:.*|Fn32|n[\d:]+")
#: The named metadata that the back end or the linker acts on.
_SETTINGS = ("!llvm.module.flags", "!llvm.linker.options", "!llvm.dependent-libraries")
_FOR_DEBUG_INFO = re.compile(r'!"(?:Debug Info Version|Dwarf Version|CodeView|debug-info-assignment-tracking)"')
_HOW_TO_MERGE_A_FLAG = re.compile(r"^!\{\s*i32 \d+\s*,\s*")


def diff_declarations(first: Side, second: Side) -> Diff | None:
    """Only the lines that differ are kept. None if there are none."""
    left: list[Line] = []
    right: list[Line] = []
    for read in (_triple, _assembly, _settings, *([] if _have_one_layout(first, second) else [_layout])):
        whole = read(first), read(second)
        if [line.text for line in whole[0]] != [line.text for line in whole[1]]:
            left += whole[0]
            right += whole[1]
    for name in dict.fromkeys(
        [name for sigil in "%$@" for each in (first, second) for name in each.module.names(sigil)]
    ):
        if name in first.functions or name in second.functions or _INTRINSIC.match(name):
            continue
        ours, theirs = first.module.piece(name), second.module.piece(name)
        if ours and theirs and first.fingerprint(ours) == second.fingerprint(theirs):
            continue
        if name[0] == "%" and name in first.slot_types and name in second.slot_types:
            continue
        if not (ours and theirs) and _is_dead(name, first if ours else second):
            continue
        lines = _lines(name, first), _lines(name, second)
        if [line.text for line in lines[0]] != [line.text for line in lines[1]]:
            left += lines[0]
            right += lines[1]
    if not (left or right):
        return None
    return Diff("", TITLE, left, right, diff_lines([line.text for line in left], [line.text for line in right]))


def _triple(side: Side) -> list[Line]:
    module = side.module
    return [Line(f'target triple = "{module.triple}"', module.line_of("triple"))] if module.triple else []


def _layout(side: Side) -> list[Line]:
    module = side.module
    written = module.written_layout
    return [Line(f'target datalayout = "{written}"', module.line_of("datalayout"))] if written else []


def _have_one_layout(first: Side, second: Side) -> bool:
    """opt fills in a layout that the input leaves out, and newer versions have more to say about the same target."""
    layouts = first.module.written_layout, second.module.written_layout
    if not all(layouts):
        return _essentials(first.module.layout) == _essentials(second.module.layout)
    added = set(layouts[0].split("-")) ^ set(layouts[1].split("-"))
    is_known = inferred_layout(first.module.triple)
    return all(is_known and _ADDED_ON_READING.fullmatch(rule) for rule in added)


def _essentials(layout: DataLayout) -> list[object]:
    scalars = [PTR, *map(int_type, (8, 16, 32, 64, 128)), KEYWORD_TYPES["float"], KEYWORD_TYPES["double"]]
    return [layout.big_endian, layout.address_spaces, layout.pointer_bits(), *map(layout.alignment, scalars)]


def _assembly(side: Side) -> list[Line]:
    found = find_in_code(rf"module\s+asm\s*({STRING})", side.text) if re.search(r"module\s+asm", side.text) else []
    return [Line(f"module asm {each[1]}", 0) for each in found]


def _settings(side: Side) -> list[Line]:
    module = side.module
    nodes = [
        (name, ref, node_text(module, ref)) for name in _SETTINGS if name in module for ref in members(module, name)
    ]
    return sorted(
        Line(f"{name}: {tidy(side.fingerprint(_HOW_TO_MERGE_A_FLAG.sub('!{', text)))}", module.line_of(ref))
        for name, ref, text in nodes
        if text and not _FOR_DEBUG_INFO.search(text)
    )


def _is_dead(name: str, side: Side) -> bool:
    """Of something that only this side has. Any use of a type or a declaration shows where it is used."""
    piece = side.module.piece(name)
    if _SEEN_ONLY_WHERE_USED.match(piece):
        return True
    return bool(_LOCAL.match(piece)) and "section" not in piece and name not in side.mentioned_twice


def _lines(name: str, side: Side) -> list[Line]:
    if name not in side.module:
        return []
    try:
        text = side.spelling.piece(name)
    except IRError:
        text = tidy(side.module.piece(name))
    return [Line(with_identities([text])[0], side.module.line_of(name))]
