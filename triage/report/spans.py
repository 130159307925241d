"""Tells which stretches of a sentence are code. An expression is one stretch, even if it has plain words in it."""

import re
from collections.abc import Iterator
from itertools import groupby

_PLAIN_WORD = re.compile(r"\(?(?![Gg][Hh]-)[A-Za-z0-9]+(?:['\N{EN DASH}-][A-Za-z0-9]+|\.[0-9]+)*\)?[,.:;!?]?")
_TYPE = re.compile(r"ptr|i\d+")
_OPERATOR = re.compile(r"[-+*/<>=!&|]{1,3}")
# Only an opening parenthesis at the start of a word is the sentence's own.
_ENCLOSED = re.compile(r'(?<=\S)\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|\{[^{}]*\}|(?<=\w)<[^<>]*>|"[^"]*"')
_INSTRUCTION = re.compile(r"%\S+ = .*?(?=[.;:](?: |$)|$)")
PUNCTUATION = ",.:;"


def stretches(text: str) -> Iterator[tuple[bool, str]]:
    """Each with whether it is code. White space between words becomes one space."""
    words = text.split()
    for is_code, marked in groupby(zip(_marks(words), words, strict=True), key=lambda pair: pair[0]):
        yield is_code, " ".join(word for _, word in marked)


def trimmed(code: str) -> tuple[str, str, str]:
    """A stretch of code, between the punctuation of the sentence before it and after it."""
    bare = code.rstrip(PUNCTUATION) or code
    before, after = "", code.removeprefix(bare)
    unclosed = bare.count("(") - bare.count(")")
    if unclosed > 0 and bare.startswith("(") and len(bare) > 1:
        before, bare = "(", bare[1:]
    elif unclosed < 0 and bare.endswith(")") and len(bare) > 1:
        bare, after = bare[:-1], f"){after}"
    return before, bare, after


def _marks(words: list[str]) -> list[bool]:
    marks = [not _PLAIN_WORD.fullmatch(word) for word in words]
    for position, word in enumerate(words[:-1]):
        is_operator = _OPERATOR.fullmatch(word) is not None
        if is_operator or (_TYPE.fullmatch(word) and (marks[position + 1] or words[position + 1][0].isdigit())):
            marks[position] = marks[position + 1] = True
        if is_operator and position and not words[position - 1].endswith(tuple(PUNCTUATION)):
            marks[position - 1] = True

    line = " ".join(words)
    for found in (*_ENCLOSED.finditer(line), *_INSTRUCTION.finditer(line)):
        first, count = line.count(" ", 0, found.start()), found[0].count(" ") + 1
        marks[first : first + count] = [True] * count
    return marks
