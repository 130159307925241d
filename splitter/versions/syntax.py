"""The little of LLVM's grammar that rewrites need: words, brackets, types and calls, in any layout.

Everything here reads `Source.code`, and takes time in proportion to what it passes over.
"""

from collections.abc import Iterator
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.ir.instructions import BINARY_OPERATIONS, CASTS, PADS, TERMINATORS
from splitter.versions.source import regex

NAME = r'(?:[-\w$.]++|"\d+")'
LOCAL = rf"%{NAME}"
WORD_START = r"(?<![-\w$.%@!#])"
WORD_END = r"(?![-\w$.:])"
OPCODES = "|".join(sorted(TERMINATORS | PADS | CASTS | BINARY_OPERATIONS)) + (
    "|icmp|fcmp|fneg|select|getelementptr|phi|freeze|va_arg|tail|musttail|notail|call|alloca|load|store|fence"
    "|cmpxchg|atomicrmw|extractvalue|insertvalue|extractelement|insertelement|shufflevector"
)
TYPE_WORDS = r"void|ptr|i\d+|half|bfloat|float|double|x86_fp80|fp128|ppc_fp128|x86_mmx|x86_amx|token|metadata|target"


def word(keyword: str) -> str:
    """A pattern for a whole keyword. It starts with the keyword itself, which `re` searches for quickly."""
    return rf"{keyword}(?<![-\w$.%@!#]{keyword}){WORD_END}"


def closing(code: str, opening: int) -> int:
    """The position of the bracket that closes the one at `opening`."""
    depth = 0
    for bracket in regex(r"[(\[{<)\]}>]").finditer(code, opening):
        depth += 1 if bracket[0] in "([{<" else -1
        if depth == 0:
            return bracket.start()
    raise unbalanced(code, opening)


def unbalanced(code: str, bracket: int) -> IRError:
    return IRError(f"the '{code[bracket]}' on this line has no partner", code.count("\n", 0, bracket) + 1)


def split_list(code: str) -> list[str]:
    """Cuts at the commas outside brackets. The items keep their white space."""
    items = []
    depth = start = 0
    for mark in regex(r"[(\[{<)\]}>,]").finditer(code):
        if mark[0] != ",":
            depth += 1 if mark[0] in "([{<" else -1
        elif depth == 0:
            items.append(code[start : mark.start()])
            start = mark.end()
    return [*items, code[start:]] if code.strip() else []


def split_type(operand: str) -> tuple[str, str]:
    """Cuts `ptr addrspace(1) noundef %x` into its type and the rest."""
    operand = operand.strip()
    name = regex(rf"%?{NAME}").match(operand)
    end = name.end() if name else 0
    suffix = regex(r"\s*+(?:\*|(?:addrspace\s*)?\()|\A[\[{<]")
    while found := suffix.match(operand, end):
        try:
            end = found.end() if found[0].endswith("*") else closing(operand, found.end() - 1) + 1
        except IRError:
            break
    return operand[:end], operand[end:].lstrip()


class WrittenCall(NamedTuple):
    """A call, invoke or declaration of a named function.

    %result = tail call fastcc i1 @callee(ptr %a, i1 true) #3 [ "funclet"(token %pad) ], !dbg !7
    ^start             ^prefix    ^callee_start          ^close                                 ^end
    """

    start: int
    result: str | None
    kind: str  # "call", "invoke" or "declare"
    prefix: int
    callee_start: int
    callee: str
    arguments: list[str]
    close: int
    end: int

    def location(self, code: str) -> str:
        """The operand of its `!dbg` attachment, or nothing."""
        found = regex(r"!dbg\s*(![0-9]+|!\w+\s*\()").search(code, self.close, self.end)
        if not found:
            return ""
        return code[found.start(1) : closing(code, found.end() - 1) + 1] if found[1].endswith("(") else found[1]

    def dbg(self, code: str) -> str:
        """Its `!dbg` attachment, ready to follow an instruction that is made from it."""
        location = self.location(code)
        return location and f", !dbg {location}"


def calls(code: str, callee: str, start: int = 0, end: int | None = None) -> Iterator[WrittenCall]:
    """Each call and declaration of the functions whose names, without the `@`, match the pattern `callee`."""
    name = regex(rf"@({callee})\s*\(")
    keyword = regex(rf"(?s).*{WORD_START}(call|invoke|declare){WORD_END}")
    position = start
    while found := name.search(code, position, len(code) if end is None else end):
        earliest = max(position, code.rfind("@", position, found.start()))
        head = keyword.match(code, earliest, found.start())
        if not head:
            position = found.end()
            continue
        first, result = _result_before(code, earliest, head.start(1))
        close = closing(code, found.end() - 1)
        position = _end_of_call(code, close + 1)
        arguments = split_list(code[found.end() : close])
        yield WrittenCall(first, result, head[1], head.end(), found.start(), found[1], arguments, close, position)


def _result_before(code: str, earliest: int, keyword: int) -> tuple[int, str | None]:
    sigil = code.rfind("%", earliest, keyword)
    if sigil >= 0 and (named := regex(rf"({LOCAL})\s*=\s*(?:[a-z]{{0,4}}tail\s+)?").fullmatch(code, sigil, keyword)):
        return sigil, named[1]
    before = code[earliest:keyword].rstrip()
    marker = before.endswith("tail") and regex(rf"{WORD_START}(?:must|no)?tail\Z").search(before, len(before) - 8)
    return (earliest + marker.start() if marker else keyword), None


def _end_of_call(code: str, position: int) -> int:
    """Skips attributes, operand bundles, an invoke's destinations and attachments."""
    next_statement = f"{OPCODES}|declare|define|attributes|target|source_filename|module|uselistorder|uselistorder_bb"
    part = regex(
        rf"\s*+(?:#\d+|,\s*![-\w.]+\s*(?:distinct\s+)?!\w*|label\s*{LOCAL}|align\s+\d+"
        rf'|"\d+"(?!:)(?:\s*=\s*"\d+")?|(?!(?:{next_statement}){WORD_END})[a-z_]++{WORD_END}|(?P<bracket>[(\[{{]))'
    )
    while found := part.match(code, position):
        position = closing(code, found.end() - 1) + 1 if found["bracket"] else found.end()
    return position
