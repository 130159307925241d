"""Reads a function's body into blocks.

Most lines of a real module repeat an earlier one but for their names. So the body is cut into statements as LLVM
lays them out, and a statement whose text, names aside, has been read before reuses that `Form`. Anything else goes
through the token reader. If a statement cannot be read by itself the layout is a person's, and the token reader
takes the whole body: that is also where every syntax error comes from.
"""

import re
from collections.abc import Callable

from ..errors import IRError
from ..instructions import CALLS, TERMINATORS, Block, Instruction
from ..names import NAME, canonical
from ..strings import STRING
from ..types import VOID, PointerType, Type
from ..values import Argument, Global, Metadata, Value
from .constants import read_metadata
from .cursor import Cursor, without_comments
from .forms import FormReader
from .known_forms import KnownForms

_STATEMENT_END = re.compile(r"\n(?![ \t]*+(?:i\d+ |\]|to label|unwind |catch |filter |cleanup[,\n]))")
_LABEL = re.compile(rf"{NAME}:", re.ASCII)
_RESULT = re.compile(r"(%[-\w.]++) += +", re.ASCII)
_ATTACHMENTS = re.compile(r"(?:, !dbg (!\d+))?((?:, !(?!dbg )[\w.]+ !\d+)*)", re.ASCII)
# A guess at the named operands. A wrong guess, such as a type, only keeps the statement's form from being reused.
_OPERAND = re.compile(
    rf"([%@!](?:(?<=%)(?!struct\.|class\.|union\.)[-\w.$]++(?<!\.Frame)|(?<=@)(?!llvm\.dbg\.)(?:[-\w.$]++|{STRING})|\d++))",
    re.ASCII,
)


class _Scope(dict[str, Value]):
    """A function's values by ref. Globals and metadata come into being when they are first named."""

    def __missing__(self, ref: str) -> Value:
        if ref[0] == "@":
            value: Value = Global(canonical(ref))
        elif ref[0] == "!":
            value = Metadata(ref)
        elif canonical(ref) != ref:
            value = self[canonical(ref)]
        else:
            raise KeyError(ref)
        self[ref] = value
        return value


def read_body(
    text: str, line: int, arguments: list[Argument], named_type: Callable[[str], Type | None], forms: KnownForms
) -> list[Block]:
    """`text` is what stands between the braces, from `line` on. `forms` is shared by a module's functions."""
    reader = _BodyReader(text, line, arguments, named_type)
    try:
        reader.read_statements(forms)
    except IRError:
        reader = _BodyReader(text, line, arguments, named_type)
        reader.read_tokens(text, line)
    return reader.finish()


class _BodyReader:
    def __init__(
        self, text: str, line: int, arguments: list[Argument], named_type: Callable[[str], Type | None]
    ) -> None:
        self._text = text
        self._first_line = line
        self._named_type = named_type
        self._scope = _Scope((argument.ref, argument) for argument in arguments)
        self._blocks: list[Block] = []
        self._open_block: Block | None = None
        self._unresolved: list[tuple[Instruction, list[str]]] = []
        self._last_numbered = next((each.ref for each in reversed(arguments) if each.ref[1].isdigit()), "%-1")

    def read_statements(self, forms: KnownForms) -> None:
        next_line = self._first_line
        for statement in _STATEMENT_END.split(self._text):
            line = next_line
            next_line += 1 + statement.count("\n")
            text = (without_comments(statement) if ";" in statement else statement).strip()
            if not text:
                continue
            ref = location = attachments = ""
            if text[0] == "%":
                if result := _RESULT.match(text):
                    ref = result[1]
                    text = text[result.end() :]
            elif text[-1] == ":" and _LABEL.fullmatch(text):
                self._start_block(canonical("%" + text[:-1]), line)
                continue
            if ", !" in text and (tail := _ATTACHMENTS.fullmatch(text, cut := text.index(", !"))):
                location, attachments = tail.groups("")
                text = text[:cut]
            parts = _OPERAND.split(text)
            key = "\0".join(parts[::2])
            names = parts[1::2]
            form = forms[key]
            if form is not None:
                self._add(Instruction(form, [], ref, location, attachments, line), names)
                continue
            count = len(self._unresolved)
            if self.read_tokens(statement, line) == 1 and len(self._unresolved) == count + 1:
                read, read_names = self._unresolved[-1]
                same_result = bool(ref) or text[0] != "%"
                if same_result and (read_names, read.location, read.attachments) == (names, location, attachments):
                    forms.remember(key, read.form)

    def read_tokens(self, text: str, line: int) -> int:
        """Returns how many labels and instructions there were."""
        cursor = Cursor(text, line, self._named_type)
        count = 0
        while cursor.token:
            count += 1
            line = cursor.line()
            if cursor.token[-1] == ":" and len(cursor.token) > 1:
                self._start_block(canonical("%" + cursor.take()[:-1]), line)
            elif cursor.token == "uselistorder":
                while cursor.take() != "}":
                    pass
            else:
                self._read_instruction(cursor, line)
        return count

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
        self._add(Instruction(form, [], ref, location, attachments, line), reader.names)

    def _define(self, value: Value, line: int) -> None:
        ref = value.ref
        if not ref:
            ref = value.ref = f"%{int(self._last_numbered[1:]) + 1}"
        if ref in self._scope:
            raise self._error(f"{ref} is defined twice", line, ref)
        if ref[1:].isdigit():
            self._last_numbered = ref
        self._scope[ref] = value

    def _start_block(self, ref: str, line: int) -> Block:
        if self._open_block is not None:
            raise self._error(f"the block {self._open_block.ref} does not end with a terminator", line)
        self._open_block = Block(ref, line)
        self._define(self._open_block, line)
        self._blocks.append(self._open_block)
        return self._open_block

    def _add(self, instruction: Instruction, names: list[str]) -> None:
        block = instruction.block = self._open_block or self._start_block("", instruction.line)
        block.instructions.append(instruction)
        if instruction.type is not VOID:
            self._define(instruction, instruction.line)
        elif instruction.ref:
            raise self._error("an instruction without a result cannot have a name", instruction.line)
        if instruction.opcode in TERMINATORS:
            self._open_block = None
        self._unresolved.append((instruction, names))

    def finish(self) -> list[Block]:
        if self._open_block is not None or not self._blocks:
            raise self._error("the function ends without a terminator", self._first_line + self._text.count("\n"))
        look_up = self._scope.__getitem__
        for instruction, names in self._unresolved:
            form = instruction.form
            try:
                operands = instruction.operands = list(map(look_up, names))
            except KeyError as missing:
                ref = missing.args[0]
                raise self._error(f"{ref} is not defined", instruction.line, ref) from None
            for position, constant in form.constants:
                operands.insert(position, constant)
            if [operand.type for operand in operands] != form.operand_types:
                self._check_types(instruction)
            if form.opcode in CALLS:
                instruction.set_callee(operands[0])
            elif form.opcode == "debug" and "record" in form.flags:
                instruction.location = operands.pop().ref
        return self._blocks

    def _check_types(self, instruction: Instruction) -> None:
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
