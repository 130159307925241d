"""Strings and comments, in which nothing is code. A quote cannot be escaped, so a string ends at the next one."""

import re
from collections.abc import Callable
from functools import cache

STRING = r'"[^"]*+"'
COMMENT = r";[^\n]*+"
STRING_OR_COMMENT = f"{STRING}|{COMMENT}"


@cache
def _in_code(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern})|(?P<skipped>{STRING_OR_COMMENT})", re.ASCII)


def substitute(pattern: str, new: str | Callable[[re.Match[str]], str], text: str) -> str:
    """Like `re.sub`, for the matches that start outside strings and comments. A fixed `new` is taken literally."""

    def replacement(found: re.Match[str]) -> str:
        return found["skipped"] or (new if isinstance(new, str) else new(found))

    return _in_code(pattern).sub(replacement, text)


def find_in_code(pattern: str, text: str) -> list[re.Match[str]]:
    """The matches that start outside strings and comments."""
    return [found for found in _in_code(pattern).finditer(text) if not found["skipped"]]
