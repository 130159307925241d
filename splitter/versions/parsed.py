"""Rewrites that must know a function's control flow. They work on its parsed IR, which is put back line by line.

Only the functions concerned are parsed. Intrinsics that a rewrite newly calls need no declaration: the table adds
those last, for the versions that want them.
"""

from collections.abc import Callable, Iterable
from itertools import accumulate

from splitter.cfg.graph import reversed_graph, successor_graph
from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.intrinsics import INTRINSICS
from splitter.ir.module import Module
from splitter.ir.printing import header_text, instruction_text
from splitter.versions.bodies import Definition
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, closing, word

Change = Callable[[Function], Iterable[Instruction]]
"""Edits a function, and gives the instructions that it did so for. With none, the function's text stays as it is."""

FUNCLET = '"funclet"'


class InexpressibleError(Exception):
    """Raised by a change that cannot keep the meaning."""

    def __init__(self, construct: str, place: Instruction, reason: str) -> None:
        self.construct = construct
        self.place = place
        self.reason = reason


def restructure(source: Source, chosen: Iterable[Definition], change: Change, description: str | None) -> None:
    code = source.code
    edits: list[Edit] = []
    lines: list[int] = []
    module = None
    line, position = 1, 0
    for definition in chosen:
        line, position = line + code.count("\n", position, definition.start), definition.start
        module = module or _types_of(source)
        function = _parse(source, module, definition, line)
        layout = _Layout(function)
        try:
            places = [place.line - 1 for place in change(function)]
        except InexpressibleError as error:
            raise source.cannot_express_line(error.construct, error.place.line - 1, error.reason) from None
        if places:
            lines += sorted(places)
            edits.append((definition.start, definition.end, source.hide_new(layout.text())))
    source.edit(edits, None)
    if lines and description:
        source.report(description, len(lines), lines)


def _types_of(source: Source) -> Module:
    """A module of nothing but the named types."""
    code = source.code
    types = []
    for keyword in regex(rf"{word('type')}\s*+(?:([<{{\[])|.*)").finditer(code):
        start = code.rfind("%", 0, keyword.start())
        if start >= 0 and regex(rf"{LOCAL}\s*=\s*").fullmatch(code, start, keyword.start()):
            types.append(code[start : closing(code, keyword.start(1)) + 1 if keyword[1] else keyword.end()])
    return Module(source.without_needless_quotes("\n".join(types)))


def _parse(source: Source, module: Module, definition: Definition, line: int) -> Function:
    code = source.code
    header = source.without_needless_quotes(code[definition.start : definition.body])
    body = source.without_needless_quotes(code[definition.body : definition.end + 1])
    body = body.replace(source.hide(FUNCLET), FUNCLET)
    function = Function(module, definition.name, header + body, line, len(header))
    try:
        for call in function.intrinsic_calls():
            if call.intrinsic in INTRINSICS and len(call.arguments) < len(INTRINSICS[call.intrinsic].arguments):
                raise IRError(f"this call of llvm.{call.intrinsic} has too few arguments", call.line, 1)
    except IRError as error:
        message = regex(r'"\d+"').sub(lambda string: source.reveal(string[0]), error.message)
        raise IRError(message, source.line_of_text(error.line - 1), error.column) from None
    return function


class _Layout:
    """Where a function's instructions stood before it was changed. What is new goes on the line of what it follows."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.ranks = {instruction: rank for rank, instruction in enumerate(function.instructions())}
        self.arguments = [argument.ref for argument in function.header.arguments]
        entry = function.blocks[0]
        self.implied_label = entry.ref if entry.ref[1].isdigit() and entry.line == entry.instructions[0].line else ""

    def text(self) -> str:
        """Without the closing brace."""
        function = self.function
        header = function.header_source
        if self.arguments != [argument.ref for argument in function.header.arguments]:
            header = header_text(function.ref, function.header).replace("\n", " ") + " "
        statements = []
        for block in self._blocks_in_order():
            if block.ref != self.implied_label:
                statements.append((block.line, f"{block.ref[1:]}:"))
            statements += [(each.line, f"  {instruction_text(each)}") for each in block.instructions]

        last = function.line + function.source.count("\n")
        later_lines = [line or last for line, _ in reversed(statements)]
        limits = list(accumulate(later_lines, min, initial=last))[-2::-1]
        pieces = [header, "{"]
        current = function.line + header.count("\n")
        for (line, text), limit in zip(statements, limits, strict=True):
            pieces.append("\n" * (line - current) or " ")
            current = max(line, current)
            if "\n" in text:
                text = text if current + text.count("\n") <= limit else " ".join(text.split())
                current += text.count("\n")
            pieces.append(text)
        return "".join([*pieces, "\n" * (last - current) or " "])

    def _blocks_in_order(self) -> list[Block]:
        """Numbered values must keep their order, so the second half of a block that was cut follows the first."""
        blocks = self.function.blocks
        if all(block.line for block in blocks):
            return blocks
        ranks = {block: [self.ranks[each] for each in block.instructions if each in self.ranks] for block in blocks}
        predecessors = reversed_graph(successor_graph(blocks))

        def place(block: Block) -> tuple[int, bool]:
            if ranks[block] or block is blocks[0]:
                return min(ranks[block], default=-1), False
            return max((rank for source in predecessors[block] for rank in ranks[source]), default=0), True

        return sorted(blocks, key=place)
