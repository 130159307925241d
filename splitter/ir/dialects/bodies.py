"""Where functions, blocks and instructions lie in `Source.code`, for the rules that must know."""

from collections.abc import Iterator
from typing import NamedTuple

from splitter.ir.dialects.source import regex
from splitter.ir.dialects.syntax import (
    EXPRESSION_FLAGS,
    EXPRESSIONS,
    LOCAL,
    NAME,
    OPCODES,
    TERMINATORS,
    WORD_END,
    WORD_START,
    closing,
    unbalanced,
    word,
)

# What follows a bracket or a comma is a field, as in `memory(argmem: read)`.
LABEL = rf"{WORD_START}(?<![(,])(?<![(,] )({NAME}):"


class Function(NamedTuple):
    """A definition: the positions of its keyword, of the brackets around its parameters, and of its braces."""

    name: str
    start: int
    parameters: tuple[int, int]
    body: int
    end: int


def functions(code: str, holding: str) -> Iterator[Function]:
    """The definitions in which the pattern `holding` is found. The others cost next to nothing."""
    wanted = regex(holding)
    starts = [found.start() for found in regex(word("define")).finditer(code)]
    for start, limit in zip(starts, [*starts[1:], len(code)], strict=False):
        function = _function(code, start, limit) if wanted.search(code, start, limit) else None
        if function and wanted.search(code, start, function.end):
            yield function


def _function(code: str, start: int, limit: int) -> Function | None:
    name = regex(rf"(@{NAME})\s*\(").search(code, start, limit)
    if not name:
        return None
    parameters = (name.end() - 1, closing(code, name.end() - 1))
    if parameters[1] > limit:
        raise unbalanced(code, parameters[0])
    depth = body = 0
    for brace in regex(r"[{}]").finditer(code, parameters[1], limit):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            break
        if depth == 1 and brace[0] == "{":
            body = brace.start()
        # Prefix data has braces too, but no terminator.
        elif depth == 0 and regex(rf"{WORD_START}(?:{TERMINATORS}){WORD_END}").search(code, body, brace.start()):
            return Function(name[1], start, parameters, body, brace.start())
    return None


def blocks(code: str, function: Function) -> dict[str, tuple[int, int]]:
    """Each labelled block's instructions, in order, by the name that branches use. The first key is ""."""
    spans = {}
    name, start = "", function.body + 1
    for label in regex(LABEL).finditer(code, start, function.end):
        spans[name] = (start, label.start())
        name, start = f"%{label[1]}", label.end()
    spans[name] = (start, function.end)
    return spans


def successors(code: str, start: int, end: int) -> list[str]:
    return regex(rf"{word('label')}\s*({LOCAL})").findall(code, start, end)


class Statement(NamedTuple):
    """A label, whose opcode is "", or an instruction. `name` has no sigil."""

    start: int
    name: str | None
    opcode: str
    operands: int


def statements(code: str, function: Function) -> Iterator[Statement]:
    token = regex(
        rf"(?P<open>[(\[{{])|(?P<close>[)\]}}])|{WORD_START}(?:(?P<label>{NAME}):"
        rf"|(?:%(?P<result>{NAME})\s*=\s*)?(?:(?:must|no)?tail\s+)?(?!(?:{EXPRESSIONS}){EXPRESSION_FLAGS}\s*\()"
        rf"(?P<opcode>{OPCODES}){WORD_END}(?:(?<=atomicrmw)\s+(?:volatile\s+)?\w+)?)"
    )
    depth = 0
    for found in token.finditer(code, function.body + 1, function.end):
        if found["open"] or found["close"]:
            depth += 1 if found["open"] else -1
        elif depth == 0:
            yield Statement(found.start(), found["label"] or found["result"], found["opcode"] or "", found.end())


def first_instruction(code: str, function: Function) -> int:
    return next((statement.start for statement in statements(code, function) if statement.opcode), function.end)
