"""The little of LLVM's grammar that rules need. It reads `Source.code`, in any layout."""

from collections.abc import Iterator
from typing import NamedTuple

from splitter.ir.dialects.source import regex
from splitter.ir.errors import IRError

NAME = r'(?:[-\w$.]++|"\d+")'
LOCAL = rf"%{NAME}"
WORD_START = r"(?<![-\w$.%@!#])"
WORD_END = r"(?![-\w$.:])"
LABEL = rf"{WORD_START}{NAME}:"
TERMINATORS = "ret|br|switch|indirectbr|invoke|callbr|resume|catchswitch|catchret|cleanupret|unreachable"
CASTS = "trunc|zext|sext|fptrunc|fpext|fptoui|fptosi|uitofp|sitofp|ptrtoint|ptrtoaddr|inttoptr|bitcast|addrspacecast"
OPERATORS = "add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor|fadd|fsub|fmul|fdiv|frem"
OPCODES = (
    f"{TERMINATORS}|{CASTS}|{OPERATORS}|fneg|icmp|fcmp|select|phi|freeze|tail|musttail|notail|call|va_arg|landingpad"
    "|catchpad|cleanuppad|alloca|load|store|fence|cmpxchg|atomicrmw|getelementptr"
    "|extractelement|insertelement|shufflevector|extractvalue|insertvalue"
)


def word(keyword: str) -> str:
    """A pattern for a whole keyword. It starts with the keyword itself, which `re` searches for quickly."""
    return rf"{keyword}(?<![-\w$.%@!#]{keyword}){WORD_END}"


def closing(code: str, opening: int) -> int:
    """The position of the bracket that closes the one at `opening`."""
    depth = 0
    for bracket in regex(r"([(\[{<])|[)\]}>]").finditer(code, opening):
        depth += 1 if bracket[1] else -1
        if depth == 0:
            return bracket.start()
    raise IRError(f"this '{code[opening]}' is never closed", code.count("\n", 0, opening) + 1)


def split_list(code: str) -> list[str]:
    """Cuts at the commas outside brackets. The items keep their white space."""
    if not regex(r"[(\[{<]").search(code):
        return code.split(",") if code.strip() else []
    items = []
    depth = start = 0
    for mark in regex(r"([(\[{<])|([)\]}>])|,").finditer(code):
        if mark.lastindex:
            depth += 1 if mark[1] else -1
        elif depth == 0:
            items.append(code[start : mark.start()])
            start = mark.end()
    return [*items, code[start:]]


class Call(NamedTuple):
    """A call, invoke or declaration of a named function.

    %result = tail call fastcc i1 @callee(ptr %a, i1 true) #3 [ "funclet"(token %pad) ], !dbg !7
    ^start         kind ^prefix   ^callee_start          ^close                                  ^end
    """

    start: int
    result: str | None
    kind: str
    prefix_start: int
    callee_start: int
    callee: str
    arguments: list[str]
    close: int
    end: int

    def location(self, code: str) -> str:
        """Its `!dbg` attachment, ready to follow another instruction."""
        found = regex(r"!dbg\s*(![0-9]+)").search(code, self.close, self.end)
        return f", !dbg {found[1]}" if found else ""


def calls(code: str, callee: str) -> Iterator[Call]:
    """Each call and declaration of the functions whose names, without the `@`, match the pattern `callee`."""
    position = 0
    while found := regex(rf"@({callee})\s*\(").search(code, position):
        earliest = max(position, code.rfind("@", position, found.start()))
        head = regex(rf"(?s).*{WORD_START}(call|invoke|declare){WORD_END}").match(code, earliest, found.start())
        if not head:
            position = found.end()
            continue
        start, result = _result_before(code, earliest, head.start(1))
        close = closing(code, found.end() - 1)
        position = close + 1 if head[1] == "declare" else _end_of_call(code, close + 1)
        arguments = split_list(code[found.end() : close])
        yield Call(start, result, head[1], head.end(), found.start(), found[1], arguments, close, position)


def _result_before(code: str, earliest: int, keyword: int) -> tuple[int, str | None]:
    sigil = code.rfind("%", earliest, keyword)
    if sigil >= 0 and (named := regex(rf"({LOCAL})\s*=\s*(?:\w*tail\s+)?").fullmatch(code, sigil, keyword)):
        return sigil, named[1]
    before = code[earliest:keyword].rstrip()
    marker = regex(rf"{WORD_START}(?:must|no)?tail\Z").search(before, max(len(before) - len("musttail"), 0))
    return (earliest + marker.start() if marker else keyword), None


def _end_of_call(code: str, position: int) -> int:
    """Skips attributes, operand bundles, an invoke's destinations and attachments."""
    part = regex(
        rf"\s*+(?:#\d+|label\s*{LOCAL}|,\s*![-\w.]+\s*(?:distinct\s+)?![\w]*|\"\d+\"(?!:)(?:\s*=\s*\"\d+\")?"
        rf"|(?!(?:{OPCODES}){WORD_END})[a-z_]++{WORD_END}|(?P<bracket>[(\[{{]))"
    )
    while found := part.match(code, position):
        position = closing(code, found.end() - 1) + 1 if found["bracket"] else found.end()
    return position


class Function(NamedTuple):
    """Where a definition lies: its keyword, the brackets around its parameters, and its braces."""

    name: str
    start: int
    parameters: tuple[int, int]
    body: int
    end: int


def functions(code: str, holding: str) -> Iterator[Function]:
    """The definitions in whose text the pattern `holding` is found. The others cost next to nothing."""
    starts = [found.start() for found in regex(word("define")).finditer(code)]
    for start, limit in zip(starts, [*starts[1:], len(code)], strict=False):
        if regex(holding).search(code, start, limit) and (function := _function(code, start, limit)):
            if regex(holding).search(code, start, function.end):
                yield function


def _function(code: str, start: int, limit: int) -> Function | None:
    name = regex(rf"(@{NAME})\s*\(").search(code, start, limit)
    if not name:
        return None
    parameters = (name.end() - 1, closing(code, name.end() - 1))
    depth = body = 0
    for brace in regex(r"[{}]").finditer(code, parameters[1], limit):
        depth += 1 if brace[0] == "{" else -1
        if brace[0] == "{" and depth == 1:
            body = brace.start()
        # Prefix data has braces too, but no terminator.
        elif depth == 0 and regex(rf"{WORD_START}(?:{TERMINATORS}){WORD_END}").search(code, body, brace.start()):
            return Function(name[1], start, parameters, body, brace.start())
    if parameters[1] > limit:
        raise IRError("this function's parameters are never closed", code.count("\n", 0, start) + 1)
    return None
