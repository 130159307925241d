"""Colours code one line at a time, so that any stretch of a large module costs only its own lines."""

from functools import cache, lru_cache
from html import escape
from itertools import groupby

from django.utils.safestring import SafeString
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType, is_token_subtype

# The rest of a longer line stays plain: it is a table or a string that no one reads by its colours.
LONGEST_COLOURED = 600

# The first row that holds a token decides.
CLASSES = (
    (Comment, "t-comment"),
    (Keyword.Type, "t-type"),
    (Keyword, "t-keyword"),
    (Name.Label, "t-label"),
    (Name.Variable.Global, "t-global"),
    (Name.Function, "t-global"),
    (Name.Variable, "t-local"),
    (String, "t-string"),
    (Number, "t-number"),
)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language)


@cache
def _css_class(token: _TokenType) -> str:
    return next((css_class for family, css_class in CLASSES if is_token_subtype(token, family)), "")


@lru_cache(maxsize=4096)
def _coloured(line: str, language: str) -> tuple[tuple[str, str], ...]:
    # A comment ends at a newline, so the lexer is given one, which is then taken off again.
    found = _lexer(language).get_tokens_unprocessed(line + "\n")
    pieces = [
        (css_class, "".join(text for _, _, text in run))
        for css_class, run in groupby(found, key=lambda token: _css_class(token[1]))
    ]
    last_class, last_text = pieces.pop()
    return (*pieces, (last_class, last_text[:-1]))


def tokens(line: str, language: str = "llvm") -> list[tuple[str, str]]:
    """The line as (CSS class, text) pieces, which join to the line again. The class of plain text is empty."""
    pieces = (*_coloured(line[:LONGEST_COLOURED], language), ("", line[LONGEST_COLOURED:]))
    return [(css_class, text) for css_class, text in pieces if text]


def highlight(line: str, language: str = "llvm") -> SafeString:
    """The line as HTML."""
    return SafeString(
        "".join(
            f'<span class="{css_class}">{escape(text)}</span>' if css_class else escape(text)
            for css_class, text in tokens(line, language)
        )
    )
