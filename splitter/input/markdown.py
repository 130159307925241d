"""The fenced blocks of Markdown as people write it: in quotes, in lists, inside HTML, or closed on the last line."""

import re

from .content import Content

OPENING = re.compile(
    r"^(?P<quotes>(?>(?:[ \t]*+>)*))(?P<indent>[ \t]*+(?:[-*+] |\d++[.)] )?)(?P<marks>```++|~~~++)[^`\n]*+$",
    re.MULTILINE,
)
QUOTES = re.compile(r"^(?>(?:[ \t]{0,3}+> ?)+)", re.MULTILINE)


def fenced_blocks(content: Content) -> list[Content]:
    blocks = []
    text, position, line = content.text, 0, content.first_line
    while opening := OPENING.search(text, position):
        start = min(opening.end() + 1, len(text))
        marks = opening["marks"]
        # Backticks are no part of C++ or IR, so they end a block even where no line break comes first.
        before = r"^[ \t>]*+" if marks[0] == "~" else r"(?:^[ \t>]*+|(?<=[;}]))"
        closing = re.compile(rf"{before}{marks}{marks[0]}*+[ \t]*+$", re.MULTILINE).search(text, start)
        end, after = closing.span() if closing else (len(text), len(text))

        line += text.count("\n", position, start)
        blocks.append(Content(_without_margin(text[start:end], opening), line))
        line += text.count("\n", start, after)
        position = after
    return blocks


def _without_margin(block: str, opening: re.Match[str]) -> str:
    margin = ""
    if depth := opening["quotes"].count(">"):
        margin = rf"(?:[ \t]*+>){{0,{depth}}}"
    if indent := len(opening["indent"]):
        margin += rf"[ \t]{{0,{indent}}}"
    return re.sub(f"(?m)^{margin}", "", block) if margin else block


def unquoted(content: Content) -> Content:
    """A text without the marks of its quotations. A lone `>` at the start of a line may be a template's."""
    lines = content.text.split("\n")
    is_marked = [False, *(bool(QUOTES.match(line)) for line in lines), False]
    for number, line in enumerate(lines):
        if is_marked[number] or is_marked[number + 2]:
            lines[number] = QUOTES.sub("", line)
    return content._replace(text="\n".join(lines))
