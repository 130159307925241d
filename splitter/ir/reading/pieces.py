"""Cuts a module's text into its top-level pieces without reading what is in them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import IRError
from ..names import NAME, canonical
from ..strings import STRING_OR_COMMENT
from .cursor import without_comments

_NOTHING = re.compile(r"\s*+(?>(?:;[^\n]*+\s*+)*)", re.ASCII)
_DEFINE = re.compile(r"define\s")
_UP_TO_NAME = rf'[^@";]*+(?>(?:(?:{STRING_OR_COMMENT})[^@";]*+)*)(@{NAME})'
# In a header, a brace followed by a type belongs to a struct, and one after `!` to metadata. Any other opens the body.
_TYPE_KEYWORD = r"(?:i\d+|ptr|half|bfloat|float|double|\w*fp\d+)\b(?![-\w.$]*:)"
_STRUCT_BRACE = rf"\{{(?=\s*+(?:[\[<{{}}]|{_TYPE_KEYWORD}|%{NAME}(?!(?>(?:\s|;[^\n]*+)*)=)))"
_UP_TO_BODY = rf'[^{{";!]*+(?>(?:(?:!\s*+\{{?|{STRING_OR_COMMENT}|{_STRUCT_BRACE})[^{{";!]*+)*)\{{'
_HEADER = re.compile(_UP_TO_NAME + _UP_TO_BODY, re.ASCII)
_NEXT_BRACE = re.compile(rf'(?>(?:[^{{}}";]++|{STRING_OR_COMMENT}|\{{[^{{}}";]*+\}})*)([{{}}])')
_PAIR_OF_BRACES = re.compile(r'[^{}";]*+(?>(?:\{[^{}";\n]*+\}[^{}";]*+)*)\{[^{}";\n]*+')  # up to the last closing one
# Metadata that is written in place may name other globals first.
_BEFORE_NAME = rf"[^@]*+(?>(?:@{NAME}(?=\s*+[,}}])[^@]*+)*)"
_PIECE_START = re.compile(
    rf"\n(?=[ \t]*+(?:(?:attributes\s++|target\s++|declare\s{_BEFORE_NAME})?"
    rf"([%@$!#^]{NAME}|datalayout|triple|source_filename)"
    r"\s*+[=(]|module\s++asm|uselistorder))",
    re.ASCII,
)


class Definition(NamedTuple):
    ref: str
    start: int
    body_start: int
    end: int
    line: int
    last_line: int


def find_definitions(text: str) -> Iterator[Definition]:
    """`text` starts with a newline, which ends line 0."""
    position, line = 0, 0
    search_from = 0
    while found := _DEFINE.search(text, search_from):
        start, search_from = found.span()
        if text[start - 1] != "\n" and text[max(text.rfind("\n", position, start) + 1, position) : start].strip():
            continue
        line += text.count("\n", position, start)
        header = _HEADER.match(text, start)
        if not header:
            raise IRError("expected a function's name and body after 'define'", line, 1)
        name, inside = header[1], header.end()
        end = _end_of_plain_body(text, inside) or _end_of_body(text, inside)
        if not end:
            raise IRError(f"the body of {name} is not closed by '}}'", line, 1)
        first_line, line = line, line + text.count("\n", start, end)
        yield Definition(canonical(name), start, inside - 1, end, first_line, line)
        position = search_from = end


def _end_of_plain_body(text: str, start: int) -> int:
    """Of one that looks as LLVM prints it, and otherwise 0. Searching for one character is far quicker than a pattern.

    Its closing brace starts a line, any others are pairs within a line, and its last quote closes a string.
    """
    position = start
    while (closing := text.find("}", position)) >= 0:
        opening = text.find("{", position, closing)
        if opening < 0:
            quote = text.rfind('"', start, closing)
            before_quote = text[text.rfind("\n", 0, quote) + 1 : quote] if quote >= 0 else '"'
            is_end = text[closing - 1] == "\n" and before_quote.count('"') % 2 and ";" not in before_quote
            return closing + 1 if is_end else 0
        if not _PAIR_OF_BRACES.fullmatch(text, text.rfind("\n", 0, opening) + 1, closing):
            break
        position = closing + 1
    return 0


def _end_of_body(text: str, position: int) -> int:
    depth = 1
    while depth:
        brace = _NEXT_BRACE.match(text, position)
        if brace is None:
            return 0
        depth += 1 if brace[1] == "{" else -1
        position = brace.end()
    return position


def cut_between_definitions(text: str, line: int) -> tuple[str, list[str], list[str | None]]:
    """The comments and space that come first, the pieces, and the name that each defines, if it has one.

    Newlines join them again. Later comments and blank lines stay with the piece before them.
    """
    if _NOTHING.fullmatch(text):
        return text, [], []
    leading, *rest = _PIECE_START.split(text)
    if stray := without_comments(leading).lstrip():
        before = without_comments(leading)[: -len(stray)]
        message = f"expected a definition or declaration, found '{stray.split()[0][:40]}'"
        raise IRError(message, line + before.count("\n"), len(before) - before.rfind("\n"))
    return leading, rest[1::2], rest[0::2]
