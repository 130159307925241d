"""The diff of all that stands outside functions: the target, assembly, types, global variables and declarations."""

import re

from splitter.ir.errors import IRError

from .matching import diff_lines
from .outputs import Output
from .results import Diff, Line
from .spelling import tidy

TITLE = "Outside functions"
_INTRINSIC = re.compile(r'@"?llvm\.(?!(?:compiler\.)?used|global_[cd]tors)')
_SEEN_ONLY_WHERE_USED = re.compile(r"\s*(?:declare\s|[%$]|\S+\s*=\s*(?:external|extern_weak)\s)")
_ASSEMBLY = re.compile(r'module asm ("[^"]*")')
_LOCAL = re.compile(r"\s*\S+\s*=\s*(?:private|internal)\s")


def diff_declarations(first: Output, second: Output) -> Diff | None:
    """Only the lines that differ are kept. None if there are none."""
    left: list[Line] = []
    right: list[Line] = []
    for name in ("triple", "datalayout"):
        if name in first.module and name in second.module and not _have_one_target(first, second):
            left.append(_target(name, first))
            right.append(_target(name, second))
    assembly = _assembly(first), _assembly(second)
    if assembly[0] != assembly[1]:
        left += assembly[0]
        right += assembly[1]
    for name in dict.fromkeys(
        [name for sigil in "%$@" for each in (first, second) for name in each.module.names(sigil)]
    ):
        is_compared_elsewhere = any(name in each.functions or name in each.frames for each in (first, second))
        if is_compared_elsewhere or _INTRINSIC.match(name):
            continue
        ours, theirs = first.module.piece(name), second.module.piece(name)
        if ours and theirs and first.fingerprint(ours) == second.fingerprint(theirs):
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


def _assembly(output: Output) -> list[Line]:
    return [Line(f"module asm {string}", 0) for string in _ASSEMBLY.findall(output.text)]


def _have_one_target(first: Output, second: Output) -> bool:
    """opt fills in a layout that the input leaves out, and newer versions have more to say about the same target."""
    layouts = [set(each.module.written_layout.split("-")) - {""} for each in (first, second)]
    triples = {each.module.triple for each in (first, second)} - {""}
    return len(triples) <= 1 and (layouts[0] <= layouts[1] or layouts[1] <= layouts[0])


def _target(name: str, output: Output) -> Line:
    module = output.module
    return Line(
        f'target {name} = "{module.triple if name == "triple" else module.written_layout}"', module.line_of(name)
    )


def _is_dead(name: str, output: Output) -> bool:
    """Of something that only this side has. Any use of a type or a declaration shows where it is used."""
    piece = output.module.piece(name)
    if _SEEN_ONLY_WHERE_USED.match(piece):
        return True
    return bool(_LOCAL.match(piece)) and name not in output.mentioned_twice


def _lines(name: str, output: Output) -> list[Line]:
    if name not in output.module:
        return []
    try:
        text = output.spelling.piece(name)
    except IRError:
        text = tidy(output.module.piece(name))
    return [Line(text, output.module.line_of(name))]
