"""Cuts a function's body into its names and the outlines of its statements. It is a guess, which the reader checks.

    %n = load i32, ptr %p, !tbaa !7    =>    □ = load i32, ptr □, !tbaa □    and the names %n, %p, !7

Most statements of a real module have the outline of an earlier one, so each outline is looked at only once.
"""

import re

from ..names import NAME, canonical
from .cursor import without_comments

HOLE = "\0"
_MOST_KEPT, _LONGEST_KEPT = 8192, 400

# One with a quote may be part of a string, and stays with its statement.
_PLAIN_COMMENT = re.compile(r';[^\n"]*+(?=\n)')
# With the space before it, which is up to a fifth of a function's text.
_COMMENT_ON_LABEL = re.compile(rf": ++{_PLAIN_COMMENT.pattern}")
# A wrong guess, such as a type, only keeps the statement's form from being reused.
_NAME = re.compile(
    r"(%(?!struct\.|class\.|union\.)[-0-9A-Za-z_.]++(?!\$)(?<!\.Frame)"
    r'|@(?!llvm\.dbg\.)(?:[-0-9A-Za-z_.$]++|"[^"\n]*+")|![0-9]++)'
)
_STATEMENT_END = re.compile(r"\n(?!\n|[ \t]*+(?:i\d+ |\]|to label|unwind |catch |filter |cleanup[,\n]))")
_LABEL = re.compile(rf"{NAME}:", re.ASCII)
_RESULT = re.compile(f"{HOLE} += +")
_ATTACHMENTS = re.compile(rf"(, !dbg {HOLE})?((?:, !(?!dbg )[\w.]+ {HOLE})*)", re.ASCII)


class Outline:
    """A statement's names come in this order: the result, the operands, the location, the other attachments."""

    __slots__ = ("attachments", "has_location", "key", "label", "lines", "names", "operands_end", "results")

    def __init__(self, statement: str) -> None:
        self.names = statement.count(HOLE)
        self.lines = 1 + statement.count("\n")
        self.label = self.attachments = ""  # the latter has `%s` for each node
        self.results = 0
        self.has_location = False
        key = without_comments(statement).strip()
        if result := _RESULT.match(key):
            key, self.results = key[result.end() :], 1
        elif HOLE not in key and _LABEL.fullmatch(key):
            key, self.label = "", canonical("%" + key[:-1])
        if ", !" in key and (tail := _ATTACHMENTS.fullmatch(key, key.index(", !"))):
            key, self.has_location, self.attachments = key[: tail.start()], bool(tail[1]), tail[2].replace(HOLE, "%s")
        #: The text of its form; empty for a label, and if nothing stands there.
        self.key = key
        self.operands_end = self.results + key.count(HOLE)


def cut(body: str) -> tuple[list[str], list[str]]:
    """The statements as LLVM lays them out, with a HOLE for each name; and the names. The body must have no HOLE."""
    body = _COMMENT_ON_LABEL.sub(":", body)
    parts = _NAME.split(_PLAIN_COMMENT.sub("", body) if ";" in body else body)
    return _STATEMENT_END.split(HOLE.join(parts[::2])), parts[1::2]


def filled(statement: str, names: list[str]) -> str:
    return statement.replace("%", "%%").replace(HOLE, "%s") % tuple(names)


class _Outlines(dict[str, Outline]):
    def __missing__(self, statement: str) -> Outline:
        outline = Outline(statement)
        if len(statement) <= _LONGEST_KEPT:
            if len(self) >= _MOST_KEPT:
                self.clear()
            self[statement] = outline
        return outline


#: By statement. An outline means the same in every module.
OUTLINES = _Outlines()
