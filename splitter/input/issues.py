"""Picks the reproducer among the code that an issue holds.

An issue also quotes output, workarounds and pieces of its own program. The reproducer is the block that comes nearest
to a whole coroutine that is still to be split.
"""

import re
from enum import IntEnum
from typing import NamedTuple

from splitter.ir.errors import IRError

from . import markdown, prose
from .content import Content, listed
from .module import is_ir

LONGEST_PROSE = 500_000  # characters; trackers allow far fewer, and a longer text is taken as it is
MOST_BLOCKS = 1000
INCLUDE = re.compile(r'^[ \t\xa0]*+#[ \t]*+include[ \t\xa0]*+[<"]', re.MULTILINE)
OWN_INCLUDE = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+"([^"\n]+)"', re.MULTILINE)
SUSPEND = re.compile(r"\bco_(?:await|yield|return)\b[^;\n]{0,200}[;{(]|\b__builtin_coro_\w+\(")
FUNCTION = re.compile(r"\)[^;(){}]{0,200}+\{")
LIBRARY = re.compile(r"\b(?:struct|class)\s++coroutine_(?:handle|traits)\b|\bimport std\b")
MAIN = re.compile(r"\bmain\s*+\(")
PATCH = re.compile(r"^(?:@@ |diff --git |[-+] {1,8}\w.*[;{]$)", re.MULTILINE)
SPLIT = re.compile(r"^define [^@\n]*+@[^(\n]*\.(?:resume|destroy)\b", re.MULTILINE)


class Rank(IntEnum):
    SNIPPET = 0
    DEFINITIONS = 1
    PART_OF_A_COROUTINE = 2
    COROUTINE = 3


class Block(NamedTuple):
    content: Content
    is_cpp: bool
    rank: Rank
    is_complete: bool  # C++ with a main; IR that declares its intrinsics

    @property
    def lines(self) -> range:
        return range(self.content.first_line, self.content.line_at(len(self.content.text.rstrip())) + 1)

    def __str__(self) -> str:
        first, last = self.lines[0], self.lines[-1]
        place = f"line {first}" if first == last else f"lines {first} to {last}"
        return f"the {'C++' if self.is_cpp else 'IR'} on {place}"


class Reproducer(NamedTuple):
    content: Content  # its notes say what was taken and what was left
    is_cpp: bool
    lines: range = range(0)  # where it is in the issue; empty if it is the whole file
    headers: tuple[tuple[str, str], ...] = ()  # the name and the text of those that the issue gives with it


def reproducer(content: Content, *, reads_prose: bool, prefers_ir: bool) -> Reproducer:
    """`prefers_ir` decides between a coroutine in C++ and one in IR. Raises IRError for several in one language."""
    reads_prose = reads_prose and len(content.text) <= LONGEST_PROSE
    if reads_prose and _is_only_cpp(content):
        return Reproducer(content, is_cpp=True)

    fenced = markdown.fenced_blocks(content)[:MOST_BLOCKS]
    blocks = [block for each in fenced for block in _blocks_in(each, reads_prose)]
    if reads_prose:
        taken = {line for block in blocks for line in block.lines}
        unmarked = _blocks_in(markdown.unquoted(content), reads_prose)
        blocks += [block for block in unmarked if taken.isdisjoint(block.lines)]
        blocks.sort(key=lambda block: block.content.first_line)
    if not blocks or blocks[0].content.text.strip() == content.text.strip():
        return Reproducer(content, not is_ir(content.text) and _is_cpp(content.text))

    blocks = list({"".join(block.content.text.split()): block for block in reversed(blocks)}.values())[::-1]
    headers = _headers(blocks, content) if reads_prose else {}
    chosen = _best([block for block in blocks if block not in headers.values()] or blocks, prefers_ir)
    headers = {name: block for name, block in headers.items() if chosen.is_cpp and block is not chosen}

    taken_words = [str(chosen), *(f"{block} as {name}" for name, block in headers.items())]
    notes = [f"Taken from the text: {'; '.join(taken_words)}."]
    if left := [block for block in blocks if block is not chosen and block not in headers.values()]:
        notes.append(f"Left: {'; '.join(map(str, left[:8]))}{' and more' * (len(left) > 8)}.")
    texts = tuple((name, block.content.text) for name, block in headers.items())
    return Reproducer(chosen.content._replace(notes=(*content.notes, *notes)), chosen.is_cpp, chosen.lines, texts)


def _is_cpp(text: str) -> bool:
    return bool(INCLUDE.search(text) or SUSPEND.search(text))


def _is_only_cpp(content: Content) -> bool:
    """Whatever its comments hold."""
    if not _is_cpp(content.text) or is_ir(prose.cpp_code(content.text)):
        return False
    return not prose.has_foreign_lines(content, is_cpp=True)


def _blocks_in(content: Content, reads_prose: bool) -> list[Block]:
    """Even a fenced block may hold a whole session, with the commands and what they printed."""
    if not reads_prose or "*** IR Dump " in content.text:
        if is_ir(content.text):
            return [_ir_block(content)]
        return [_cpp_block(content)] if _is_cpp(content.text) else []

    found = []
    if is_ir(content.text):
        found += [_ir_block(each) for each in _stretches(content, is_cpp=False) if is_ir(each.text)]
    for each in _stretches(content, is_cpp=True):
        code = prose.cpp_code(each.text)
        if not is_ir(code) and (_is_cpp(each.text) or FUNCTION.search(code) or "#pragma once" in code):
            found.append(_cpp_block(each))
    return found[:MOST_BLOCKS]


def _stretches(content: Content, *, is_cpp: bool) -> list[Content]:
    is_mixed = prose.has_foreign_lines(content, is_cpp=is_cpp)
    return list(prose.stretches(content, is_cpp=is_cpp)) if is_mixed else [content]


def _ir_block(content: Content) -> Block:
    text = content.text
    is_unsplit = "presplit" in text or ("@llvm.coro.id" in text and not SPLIT.search(text))
    is_complete = bool(re.search(r"^[ \t]*+declare [^@\n]*+@llvm\.coro\.", text, re.MULTILINE))
    if "define " not in text:
        rank = Rank.SNIPPET
    elif is_unsplit:
        rank = Rank.COROUTINE
    else:
        rank = Rank.PART_OF_A_COROUTINE if "@llvm.coro." in text else Rank.DEFINITIONS
    return Block(content, False, rank, is_complete)


def _cpp_block(content: Content) -> Block:
    code = prose.cpp_code(content.text)
    has_library = INCLUDE.search(content.text) or LIBRARY.search(code)
    if not FUNCTION.search(code) or PATCH.search(code):
        rank = Rank.SNIPPET
    elif SUSPEND.search(code):
        rank = Rank.COROUTINE if has_library else Rank.PART_OF_A_COROUTINE
    else:
        rank = Rank.PART_OF_A_COROUTINE if has_library else Rank.SNIPPET
    return Block(content, True, rank, bool(MAIN.search(code)))


def _best(blocks: list[Block], prefers_ir: bool) -> Block:
    def merit(block: Block) -> tuple[Rank, bool, bool]:
        return block.rank, block.is_cpp != prefers_ir, block.is_complete

    best = max(map(merit, blocks))
    first, *others = (block for block in blocks if merit(block) == best)
    if others:
        lines = [max(1, block.content.first_line - 1) for block in (first, *others)][:5]
        language = "C++" if first.is_cpp else "IR"
        raise IRError(f"there are several blocks of {language}, at lines {listed(lines)}: keep one", lines[1])
    return first


def _headers(blocks: list[Block], content: Content) -> dict[str, Block]:
    """The blocks that others include, known by the name in their caption or their first comment."""
    wanted = {path.rpartition("/")[2] for block in blocks for path in OWN_INCLUDE.findall(block.content.text)}
    if not wanted:
        return {}
    lines = content.text.split("\n")
    headers: dict[str, Block] = {}
    for block in blocks:
        start = block.content.first_line - content.first_line
        before = [line for line in lines[max(0, start - 4) : start] if line.strip("`~> \t") and "```" not in line]
        comment = re.match(r"\s*+/[/*].*", block.content.text)
        caption = comment[0] if comment else "".join(before[-1:])
        names = wanted.intersection(re.findall(r"[\w.+-]*\w", caption[:200])) - {
            path.rpartition("/")[2] for path in OWN_INCLUDE.findall(block.content.text)
        }
        if block.is_cpp and len(names) == 1:
            headers.setdefault(names.pop(), block)
    return headers
