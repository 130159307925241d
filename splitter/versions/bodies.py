"""Where functions, blocks and instructions lie in `Source.code`, for the rules that must know."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from splitter.ir.errors import IRError
from splitter.ir.reading.pieces import find_definitions
from splitter.versions.source import Edit, regex
from splitter.versions.syntax import (
    EXPRESSION_FLAGS,
    EXPRESSIONS,
    LOCAL,
    NAME,
    OPCODES,
    WORD_END,
    WORD_START,
    closing,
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
    """Nothing for a definition that is cut short: what is wrong with it is for a parser to say."""
    text = "\n" + code[start:limit]
    name = regex(rf"(@{NAME})\s*\(").search(text)
    try:
        definition = next(find_definitions(text), None)
        if not name or not definition:
            return None
        close = closing(text, name.end() - 1)
    except IRError:
        return None
    if close > definition.body_start:
        return None
    offset = start - 1
    parameters = (offset + name.end() - 1, offset + close)
    return Function(name[1], start, parameters, offset + definition.body_start, offset + definition.end - 1)


def labels(code: str, function: Function) -> list[re.Match[str]]:
    """The first group of each is its name."""
    as_printed = list(regex(rf"\n[ \t]*+({NAME}):").finditer(code, function.body, function.end))
    if len(as_printed) == code.count(":", function.body, function.end):
        return as_printed
    return list(regex(LABEL).finditer(code, function.body, function.end))


def blocks(code: str, function: Function) -> dict[str, tuple[int, int]]:
    """Each labelled block's instructions, in order, by the name that branches use. The first key is ""."""
    spans = {}
    name, start = "", function.body + 1
    for label in labels(code, function):
        spans[name] = (start, label.start())
        name, start = f"%{label[1]}", label.end()
    spans[name] = (start, function.end)
    return spans


def successors(code: str, start: int, end: int) -> list[str]:
    return regex(rf"{word('label')}\s*({LOCAL})").findall(code, start, end)


def renamed_in_phis(code: str, function: Function, labels: dict[str, str]) -> list[Edit]:
    """For blocks that are being cut in two: their successors are now reached from the second half."""
    incoming = regex(rf",\s*({LOCAL})\s*\]").finditer(code, function.body, function.end)
    return [(*found.span(1), labels[found[1]]) for found in incoming if found[1] in labels]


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
