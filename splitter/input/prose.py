"""Tells code from what surrounds it, where nothing marks it: in an issue's rendered text, or a terminal session.

Only a line that is surely no code ends a stretch, so that a slip in the code is reported and not cut out.
"""

import re
import textwrap
from collections.abc import Iterator
from enum import Enum, auto

from splitter.ir.strings import STRING_OR_COMMENT

from .content import Content
from .module import IR_LINE

LONGEST_LINE = 1000  # of a longer one, only the start says what it is
KEYWORDS = (
    "auto|bool|char|class|concept|const|consteval|constexpr|decltype|double|enum|explicit|export|extern|float|inline"
    "|int|long|namespace|noexcept|requires|short|signed|static|static_assert|struct|template|thread_local|typedef"
    "|typename|union|unsigned|using|void"
)
#: What a compiler, a debugger, a shell or a patch prints.
OUTPUT = re.compile(
    r"""\s*+(?:\#\d|\d+\.\s|\d*+\s*+\|(?!\|)|[$%\u279c\u276f>]\s|\S+@\S+[$\#]\s|==\d+==|(?:@@|\+\+\+|---)\s
    |[~^][\s~^]*+$|\S+:\d+:(?:\d+:)?\s|[\w./+-]+:\ (?:error|warning|/)
    |(?:LLVM\ ERROR|Stack\ dump|fatal\ error|error|warning):
    |(?:\S*/)?(?:clang|g\+\+|c\+\+|opt|llc)[\w.+-]*+\ .*?(?<!\S)-|\./|https?://)""",
    re.VERBOSE,
)
SENTENCE = re.compile(r"[A-Z][a-z']*+,?(?: [^ ;={}]++){3,}(?<=[.:?!])$")
WORDS = re.compile(rf"(?<!\S)(?:(?!(?:{KEYWORDS})\b)[A-Za-z][a-z']*+,?(?: |$)){{3}}")
PROSE_MARKS = re.compile(r"`|^#++ |^\*\*|^</?\w+>|[^.]\.$|[?!]$|^[^(]*[^:]:$|^[A-Z][\w ]*+: |^[\w/-]+\.\w{1,3}$")
CAPTION = re.compile(r"(?:[A-Z][a-z]++|\d[\d.]*+)(?>(?: [\w.+-]++)*)")
DIRECTIVE = re.compile(
    r"#\s*+(?:include|define|undef|if|ifn?def|el(?:se|if)\w*|endif|pragma|error|warning|embed|line|\d+ \")\b"
)
DECLARATION = re.compile(rf"(?:{KEYWORDS})\b|\[\[|(?:[\w:]++[<(]|[\w:<>,*&]++ [*&]*+[\w:]++ ?\()|.*[;{{]$")
#: Comments and literals, also those that do not end.
CPP_TEXT = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|\bR"(\w{0,16})\(.*?(?:\)\1"|\Z)"""
    r"""|"(?>(?:[^"\\\n]|\\.)*)"?|'(?:[^'\\\n]|\\[^'\n]{0,8}|\\')'""",
    re.DOTALL,
)
IR_CONTINUED = re.compile(r'<?\{|\[(?:\d|ptr |i\d)|c""|(?:ptr|i\d+|personality|align|section)\b')
IR_TEXT = re.compile(STRING_OR_COMMENT)
STRAY_SPACE = re.compile(r"[\xa0\u200b\ufeff]")
OPENED = re.compile(r'/\*|R"(\w{0,16})\(')


class Kind(Enum):
    EDGE = auto()  # a stretch of code can start or end with it
    NEUTRAL = auto()
    FOREIGN = auto()


def has_foreign_lines(content: Content, *, is_cpp: bool) -> bool:
    lines = content.text.split("\n")
    return Kind.FOREIGN in (_cpp_kinds(lines) if is_cpp else _ir_kinds(lines))


def stretches(content: Content, *, is_cpp: bool) -> Iterator[Content]:
    """Each run of lines that may be code in this language, without the indentation that they share."""
    lines = content.text.split("\n")
    edges: list[int] = []
    for number, kind in enumerate([*(_cpp_kinds(lines) if is_cpp else _ir_kinds(lines)), Kind.FOREIGN]):
        if kind is Kind.EDGE:
            edges.append(number)
        elif kind is Kind.FOREIGN and edges:
            text = "\n".join(lines[edges[0] : edges[-1] + 1])
            yield Content(textwrap.dedent(f"{text}\n"), content.first_line + edges[0])
            edges = []


def cpp_code(text: str) -> str:
    """C++ without its comments and literals."""
    return CPP_TEXT.sub(lambda found: "\n" * found[0].count("\n"), text)


def with_plain_spaces(source: str) -> str:
    """C++ without what a browser leaves in copied text. In a comment or a literal that is content."""
    if not STRAY_SPACE.search(source):
        return source
    either = re.compile(f"{CPP_TEXT.pattern}|{STRAY_SPACE.pattern}", re.DOTALL)
    return either.sub(lambda found: {"\xa0": " ", "\u200b": "", "\ufeff": ""}.get(found[0], found[0]), source)


def _is_prose(code: str) -> bool:
    if code.endswith((";", "{", "}", ",", "(", "\\")):
        return "`" in code or (bool(WORDS.search(code)) and code.endswith(","))
    return bool(PROSE_MARKS.search(code) or WORDS.search(code))


def _ir_kinds(lines: list[str]) -> Iterator[Kind]:
    depth, kind = 0, Kind.NEUTRAL
    for line in lines:
        if not line.strip():
            yield Kind.NEUTRAL
            continue
        code = IR_TEXT.sub(lambda found: '""' * found[0].startswith('"'), line).strip()
        start = code[:LONGEST_LINE]
        is_sure = not code or IR_LINE.match(start)
        if not is_sure and (SENTENCE.match(start) or "`" in start):
            kind = Kind.FOREIGN
        elif is_sure or depth or (kind is Kind.EDGE and IR_CONTINUED.match(start)):
            kind = Kind.EDGE
        else:
            kind = Kind.FOREIGN if OUTPUT.match(start) or _is_prose(start) else Kind.NEUTRAL
        depth = _depth_after(code, depth) if kind is Kind.EDGE else 0
        yield kind


def _depth_after(code: str, depth: int) -> int:
    return max(0, depth + sum(map(code.count, "{([")) - sum(map(code.count, "})]")))


def _cpp_kinds(lines: list[str]) -> Iterator[Kind]:
    depth, awaited, is_continued = 0, "", False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        was_inside = is_continued or bool(awaited)
        if awaited:
            _, ending, line = line.partition(awaited)
            awaited = "" if ending else awaited
        code = cpp_code(line).strip()[:LONGEST_LINE]
        is_directive = is_continued or bool(DIRECTIVE.match(code))

        if not (was_inside or is_directive) and _is_foreign(line, code, depth, is_last=not following.strip()):
            depth = 0
            yield Kind.FOREIGN
            continue
        is_comment = bool(line.strip()) and not code
        is_sure = was_inside or is_directive or is_comment or (code and depth) or DECLARATION.match(code) or "}" in code
        yield Kind.EDGE if is_sure else Kind.NEUTRAL

        awaited = awaited or _awaited_after(line)
        is_continued = is_directive and line.endswith("\\")
        if not is_directive:
            depth = _depth_after(code, depth)


def _is_foreign(line: str, code: str, depth: int, *, is_last: bool) -> bool:
    """Inside brackets it takes more, since expressions go on over lines in any way."""
    if not code:
        return False
    is_output = bool(OUTPUT.match(line[:LONGEST_LINE]))
    if depth:
        return bool(SENTENCE.match(code)) or (is_output and not line.startswith((" ", "\t", "\xa0", ">")))
    is_caption = is_last and CAPTION.fullmatch(code)
    return (is_output and not code.startswith(">")) or _is_prose(code) or bool(is_caption)


def _awaited_after(line: str) -> str:
    """What will close the comment or raw string that this line leaves open."""
    for found in CPP_TEXT.finditer(line):
        if opened := OPENED.match(found[0]):
            ending = "*/" if opened[1] is None else f'){opened[1]}"'
            if not found[0][opened.end() :].endswith(ending):
                return ending
    return ""
