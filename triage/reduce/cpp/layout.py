"""Closes the gaps that edits leave. It changes only blanks and comments."""

import re

from .tokens import CLOSING, OPENING, TOKEN, Token, tokens_of

WIDTH = 100
INDENT = "  "
_SHORT_BLOCK = re.compile(r"^(.*\{)\n(?: *([^\n{}#]*(?:\{[^\n{}]*\}[^\n{}]*)?;)\n)? *(\};?)$", re.MULTILINE)
_LINE_MARKER = re.compile(r"\s*#\s*(?:line\s+)?\d")


def without_comments(text: str) -> str:
    """Line markers go too."""

    def kept(token: re.Match[str]) -> str:
        if token.lastgroup == "directive":
            return "" if _LINE_MARKER.match(token[0]) else token[0].partition(" /* clang -E")[0]
        return " " if token.lastgroup == "comment" else token[0]

    return TOKEN.sub(kept, text)


def tidied(text: str) -> str:
    """Without blank lines, indented by its brackets, and with a block of one statement on one line."""
    pieces, depth = [], 0
    previous: Token | None = None
    for token in tokens_of(text):
        depth -= token.text in CLOSING
        gap = text[previous.end : token.start] if previous else ""
        if token.kind == "directive":
            pieces.append("\n")
        elif "\n" in gap:
            pieces.append("\n" + INDENT * depth)
        elif gap and previous and token.text not in (";", ",", ")") and previous.text != "(":
            pieces.append("" if (previous.text, token.text) == ("{", "}") else " ")
        pieces.append(token.text.strip())
        depth += token.text in OPENING
        previous = token
    return _SHORT_BLOCK.sub(_on_one_line, "".join(pieces).lstrip("\n")) + "\n"


def _on_one_line(block: re.Match[str]) -> str:
    line = f"{block[1]} {block[2]} {block[3]}" if block[2] else block[1] + block[3]
    return line if len(line) <= WIDTH else block[0]
