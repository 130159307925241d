"""From the lines of a module to those of its source, through its line tables."""

import posixpath
import re
from collections.abc import Iterable

from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.ir.metadata import field, node_text
from splitter.ir.module import Module
from splitter.ir.values import Value, unescape

from ..reading import read_module
from .values import SourceLine

#: A function, and a line of the module in it.
Position = tuple[str, int]

LAMBDA = "the lambda"
#: A source's own files have relative paths, unless it was preprocessed on the reporter's machine.
_SYSTEM_HEADER = re.compile(r"(?:/|\.\./|\w:[/\\]).*?\binclude[/\\]")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)<.*")


class LineTable:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.has_source = "!llvm.dbg.cu" in module
        self._instructions: dict[str, dict[int, Instruction]] = {}
        self._lines: dict[Position, SourceLine | None] = {}

    def instruction_at(self, position: Position) -> Instruction | None:
        ref, line = position
        if ref not in self._instructions:
            function = self.module.function(ref) if ref else None
            self._instructions[ref] = {each.line: each for each in function.instructions()} if function else {}
        return self._instructions[ref].get(line)

    def line_at(self, position: Position) -> SourceLine | None:
        """None in a system header, and for code that has no line."""
        if position not in self._lines:
            self._lines[position] = self._find(position)
        return self._lines[position]

    def innermost(self, positions: Iterable[Position]) -> SourceLine | None:
        """The first that is in the user's own files."""
        return next(filter(None, map(self.line_at, positions)), None)

    def _find(self, position: Position) -> SourceLine | None:
        instruction = self.instruction_at(position)
        if instruction is None:
            return None
        if not self.has_source:
            return SourceLine("", instruction.line, position[0])
        location = instruction.location
        while location:
            text = node_text(self.module, location)
            if found := self._line_in(field(text, "scope"), field(text, "line"), position[0]):
                return found
            location = field(text, "inlinedAt")
        return None

    def declaration_of(self, local: Value, function: Function) -> SourceLine | None:
        """An alloca has no line. Its lifetime.start has, and failing that its first use."""
        uses = function.users_of([local]) if isinstance(local, Instruction) else []
        first = self.line_at((function.ref, uses[0].line)) if uses else None
        return first or self.start_of(function)

    def start_of(self, function: Function) -> SourceLine | None:
        if not self.has_source:
            return SourceLine("", function.line, function.ref)
        scope = function.header.attachments.get("!dbg", "")
        return self._line_in(scope, field(node_text(self.module, scope), "line"), function.ref) if scope else None

    def _line_in(self, scope: str, line: str, ref: str) -> SourceLine | None:
        file = field(node_text(self.module, scope), "file") if scope else ""
        path = _string(field(node_text(self.module, file), "filename")) if file else ""
        if not (path and line.isdecimal() and int(line)) or _SYSTEM_HEADER.match(path):
            return None
        return SourceLine(posixpath.normpath(path), int(line), self.name_of(ref))

    def name_of(self, ref: str) -> str:
        """Of a function, as it would stand in a sentence."""
        function = self.module.function(ref)
        scope = function.header.attachments.get("!dbg") if function else None
        name = _string(field(node_text(self.module, scope), "name")) if scope else ""
        if name.startswith("operator()") and re.search(r"Ul.*E\d*_cl|\$_\d+cl|<lambda_", ref):
            return LAMBDA
        return _TEMPLATE_ARGUMENTS.sub("", name) + "()" if name else ref


def source_lines(text: str, positions: list[Position]) -> list[SourceLine | None]:
    """For each position, its line in the user's own files, if the module's line tables give one."""
    table = LineTable(read_module(text))
    return [_line_of(table, position) if table.has_source else None for position in positions]


def _line_of(table: LineTable, position: Position) -> SourceLine | None:
    instruction, function = table.instruction_at(position), table.module.function(position[0])
    if instruction and function and instruction.opcode == "alloca":
        return table.declaration_of(instruction, function)
    return table.line_at(position)


def _string(literal: str) -> str:
    return unescape(literal[1:-1]).decode(errors="replace")
