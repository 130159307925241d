"""C++ as tokens, with its brackets paired. That much is certain even where no grammar reads the text."""

import re
from typing import NamedTuple

TOKEN = re.compile(
    r"""(?P<comment>//(?:\\\n|[^\n])*|/\*(?s:.*?)\*/)
    |(?P<directive>^[ \t]*\#(?:\\\n|/\*(?s:.*?)\*/|[^\n])*)
    |(?P<literal>(?:u8|[uUL])?R"(?P<fence>[^ ()\\\n]{0,16})\((?s:.*?)\)(?P=fence)"
        |"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w.']*)
    |(?P<word>\w+)
    |(?P<mark>::|->|<=>|[<>=!]=|<<|&&|\S)""",
    re.VERBOSE | re.MULTILINE,
)
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
COROUTINE_WORDS = frozenset({"co_await", "co_yield", "co_return"})


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    """Without the comments."""
    found = (match for match in TOKEN.finditer(text) if match.lastgroup != "comment")
    return [Token(match.lastgroup or "", match[0], *match.span()) for match in found]


def partners(tokens: list[Token]) -> dict[int, int]:
    """For the position of each opening bracket, that of the one which closes it."""
    closers, waiting = {}, []
    for position, token in enumerate(tokens):
        if token.text in OPENING:
            waiting.append(position)
        elif token.text in CLOSING and waiting:
            closers[waiting.pop()] = position
    return closers
