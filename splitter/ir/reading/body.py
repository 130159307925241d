"""Reads a function's body into blocks.

A statement whose outline has been read before reuses that `Form`. Anything else goes through the token reader. If a
statement cannot be read by itself the layout is a person's, and the token reader takes the whole body: that is also
where every syntax error comes from.
"""

import re
from collections.abc import Callable
from operator import attrgetter

from ..errors import IRError
from ..instructions import CALLS, TERMINATORS, Block, Instruction
from ..names import canonical
from ..types import VOID, PointerType, Type
from ..values import Argument, Global, Metadata, Value
from . import outlines
from .constants import read_metadata
from .cursor import Cursor
from .forms import FormReader
from .known_forms import KnownForms

_TYPE_OF = attrgetter("type")
# The type of a name that nothing defines. No text can state it, so the check of types comes upon each such name.
_UNDEFINED = Type("")


class _Scope(dict[str, Value]):
    """A function's values by ref. Globals and metadata come into being when they are first named."""

    def __init__(self, arguments: list[Argument], globals_: dict[str, Global]) -> None:
        super().__init__({argument.ref: argument for argument in arguments})
        self._globals = globals_

    def __missing__(self, ref: str) -> Value:
        if ref in self._globals:
            value: Value = self._globals[ref]
        elif ref[0] == "@":
            value = self._globals[ref] = Global(canonical(ref))
        elif ref[0] == "!":
            value = Metadata(ref)
        elif canonical(ref) != ref:
            value = self[canonical(ref)]
        else:
            return Value(_UNDEFINED, ref)
        self[ref] = value
        return value

    def next_number(self) -> str:
        """The ref of a value that the text does not name."""
        last = next((ref for ref in reversed(self) if ref[1:].isdigit()), "%-1")
        return f"%{int(last[1:]) + 1}"


def read_body(
    text: str, line: int, arguments: list[Argument], named_type: Callable[[str], Type | None], forms: KnownForms
) -> list[Block]:
    """`text` is what stands between the braces, from `line` on. `forms` is shared by a module's functions."""
    reader = _BodyReader(text, line, named_type)
    try:
        reader.read_statements(forms)
        return reader.finish(_Scope(arguments, forms.globals))
    except IRError:
        reader = _BodyReader(text, line, named_type)
        reader.read_tokens(text, line)
        return reader.finish(_Scope(arguments, forms.globals))


class _BodyReader:
    def __init__(self, text: str, line: int, named_type: Callable[[str], Type | None]) -> None:
        self._text = text
        self._first_line = line
        self._named_type = named_type
        #: The labels and instructions in order.
        self._items: list[Block | Instruction] = []
        #: The operands that all the instructions give by name, and the type that the text gives each.
        self._names: list[str] = []
        self._types: list[Type] = []

    def read_statements(self, forms: KnownForms) -> None:
        if outlines.HOLE in self._text:
            raise IRError("it has no outline")
        statements, names = outlines.cut(self._text)
        items, operand_names, types = self._items, self._names, self._types
        start, line = 0, self._first_line
        for outline, statement in zip(map(outlines.OUTLINES.__getitem__, statements), statements, strict=True):
            if outline.key:
                end = start + outline.operands_end
                operands = names[start + outline.results : end]
                location = names[end] if outline.has_location else ""
                if attachments := outline.attachments:
                    first = end + outline.has_location
                    attachments %= tuple(names[first : first + attachments.count("%")])
                if form := forms[outline.key]:
                    ref = names[start] if outline.results else ""
                    items.append(Instruction(form, [], ref, location, attachments, line))
                    operand_names += operands
                    types += form.named_types
                else:
                    known = len(operand_names)
                    read = self._read_one(outlines.filled(statement, names[start : start + outline.names]), line)
                    guess = (operands, location, attachments)
                    is_as_guessed = read and guess == (operand_names[known:], read.location, read.attachments)
                    if read and is_as_guessed and (outline.results or outline.key[0] != "%"):
                        forms.remember(outline.key, read.form)
            elif outline.label:
                items.append(Block(outline.label, line))
            elif outline.results:
                raise IRError("the instruction is on the next line")
            start += outline.names
            line += outline.lines

    def _read_one(self, statement: str, line: int) -> Instruction | None:
        """Reads all that the statement has. Returns it if that is one instruction."""
        count = len(self._items)
        self.read_tokens(statement, line)
        read = self._items[count:]
        return read[0] if len(read) == 1 and isinstance(read[0], Instruction) else None

    def read_tokens(self, text: str, line: int) -> None:
        cursor = Cursor(text, line, self._named_type)
        while cursor.token:
            line = cursor.line()
            if cursor.token[-1] == ":" and len(cursor.token) > 1:
                self._items.append(Block(canonical("%" + cursor.take()[:-1]), line))
            elif cursor.token == "uselistorder":
                while cursor.take() != "}":
                    pass
            else:
                self._read_instruction(cursor, line)

    def _read_instruction(self, cursor: Cursor, line: int) -> None:
        ref = location = attachments = ""
        if cursor.token[0] == "%" and len(cursor.token) > 1:
            ref = canonical(cursor.take())
            cursor.expect("=")
        reader = FormReader(cursor)
        form = reader.read()
        while cursor.accept(","):
            kind = read_metadata(cursor).ref
            node = read_metadata(cursor).ref
            if kind == "!dbg":
                location = node
            else:
                attachments += f", {kind} {node}"
        self._items.append(Instruction(form, [], ref, location, attachments, line))
        self._names += reader.names
        self._types += form.named_types

    def finish(self, scope: _Scope) -> list[Block]:
        blocks = self._put_in_blocks(scope)
        self._look_up_operands(blocks, scope)
        return blocks

    def _put_in_blocks(self, scope: _Scope) -> list[Block]:
        blocks: list[Block] = []
        open_block = None
        for item in self._items:
            if isinstance(item, Block):
                if open_block is not None:
                    raise self._error(f"the block {open_block.ref} does not end with a terminator", item.line)
                blocks.append(open_block := item)
            else:
                if open_block is None:
                    blocks.append(open_block := Block(scope.next_number(), item.line))
                    scope[open_block.ref] = open_block
                item.block = open_block
                open_block.instructions.append(item)
                if item.opcode in TERMINATORS:
                    open_block = None
                if item.type is VOID:
                    if item.ref:
                        raise self._error("an instruction without a result cannot have a name", item.line)
                    continue
                if not item.ref:
                    item.ref = scope.next_number()
            if scope.setdefault(item.ref, item) is not item:
                raise self._error(f"{item.ref} is defined twice", item.line, item.ref)
        if open_block is not None or not blocks:
            raise self._error("the function ends without a terminator", self._first_line + self._text.count("\n"))
        return blocks

    def _look_up_operands(self, blocks: list[Block], scope: _Scope) -> None:
        values = list(map(scope.__getitem__, self._names))
        are_as_stated = list(map(_TYPE_OF, values)) == self._types
        start = 0
        for block in blocks:
            for instruction in block.instructions:
                form = instruction.form
                end = start + len(form.named_types)
                operands = instruction.operands = values[start:end]
                start = end
                if form.constants:
                    for position, constant in form.constants:
                        operands.insert(position, constant)
                if not are_as_stated:
                    self._check_operands(instruction)
                if instruction.opcode in CALLS:
                    instruction.set_callee(operands[0])
                elif instruction.opcode == "debug" and "record" in form.flags:
                    instruction.location = operands.pop().ref

    def _check_operands(self, instruction: Instruction) -> None:
        for operand in instruction.operands:
            if operand.type is _UNDEFINED:
                raise self._error(f"{operand.ref} is not defined", instruction.line, operand.ref)
        for position, stated in enumerate(instruction.form.operand_types):
            operand = instruction.operands[position]
            if operand.type == stated:
                continue
            is_pointer = isinstance(stated, PointerType) and isinstance(operand.type, PointerType)
            if is_pointer and isinstance(operand, Global):
                instruction.operands[position] = Global(operand.ref, stated)
            elif not (is_pointer and position == 0 and instruction.opcode in CALLS):
                raise self._error(f"{operand.ref} has type {operand.type}, not {stated}", instruction.line, operand.ref)

    def _error(self, message: str, line: int, word: str = "") -> IRError:
        """The error at `word`, or else at the start of the line's text."""
        text = self._text.split("\n")[line - self._first_line]
        found = re.search(re.escape(word) + r"(?![-\w.$])" if word else r"\S", text)
        return IRError(message, line, found.start() + 1 if found else 1)
