"""A function, whose header and body are each read when first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from .header import Header
from .instructions import Block, Instruction, discard
from .intrinsics import ABIS
from .names import suffixed
from .printing import definition_text, header_text
from .reading.attributes import attribute_argument
from .reading.body import read_body
from .reading.headers import read_header
from .symbols import globals_in
from .types import VOID
from .values import Global, Value

if TYPE_CHECKING:
    from .module import Module


class Function:
    """`source` is its text as read, from `line` on; `body_start` is the index of its brace, or 0 for a declaration.

    Once its blocks have been asked for, it is printed from its objects, and so with any changes made to them.
    """

    def __init__(self, module: Module, ref: str, source: str = "", line: int = 0, body_start: int = 0) -> None:
        self.module = module
        self.ref = ref
        self.source = source
        self.line = line
        self.is_declaration = bool(source) and not body_start
        #: Known without parsing it. One that is parsed may have been given such a call.
        self.may_call_coroutine_intrinsics = "llvm.coro." in source
        self._body_start = body_start
        self._names: set[str] | None = None
        self._repeats: dict[str, int] = {}

    def __repr__(self) -> str:
        return f"<Function {self.ref}>"

    @property
    def header_source(self) -> str:
        return self.source[: self._body_start or None]

    @cached_property
    def header(self) -> Header:
        return read_header(self.module.cursor(self.header_source, self.line))

    @cached_property
    def blocks(self) -> list[Block]:
        """The entry comes first. Empty for a declaration."""
        if self.is_declaration:
            return []
        self.may_call_coroutine_intrinsics = True
        line = self.line + self.source.count("\n", 0, self._body_start)
        body = self.source[self._body_start + 1 : -1]
        return read_body(body, line, self.header.arguments, self.module.named_type, self.module.forms)

    @property
    def is_parsed(self) -> bool:
        return "blocks" in self.__dict__

    @property
    def attributes(self) -> list[str]:
        """The function's own attributes, with groups opened."""
        return self.module.expand(self.header.attributes)

    @cached_property
    def address_space(self) -> int:
        may_say = not self.source or "addrspace" in self.header_source  # spares reading the header
        written = attribute_argument(self.header.address, "addrspace") if may_say else None
        return int(written) if written and written.isdecimal() else self.module.layout.program_address_space

    @cached_property
    def is_coroutine(self) -> bool:
        """Whether its text, as it was read, calls a `llvm.coro.id` of any ABI. It is not parsed for this."""
        if self.is_declaration or "llvm.coro.id" not in self.source:
            return False
        return any(Global(ref).intrinsic in ABIS for ref in globals_in(self.source) if "llvm.coro.id" in ref)

    def text(self) -> str:
        if not self.is_parsed:
            return self.source
        if not self.blocks:
            return header_text(self.ref, self.header, is_definition=False)
        return definition_text(header_text(self.ref, self.header), self.blocks, {})

    def give_up_blocks(self, printed: dict[Block, str]) -> list[Block]:
        """Its present text becomes its `source`, from which it reads new blocks if it is asked for them again.

        `printed` is as for `definition_text`.
        """
        blocks, header = self.blocks, header_text(self.ref, self.header)
        self.source, self._body_start = definition_text(header, blocks, printed), len(header) + 1
        self.may_call_coroutine_intrinsics = "llvm.coro." in self.source
        del self.blocks
        return blocks

    def settle(self, printed: dict[Block, str] | None = None) -> None:
        """For a function that is unlikely to change again: it goes back to being text, and its objects are freed."""
        if self.is_parsed and self.blocks:
            discard(self.give_up_blocks(printed or {}))
            self._names = None

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def intrinsic_calls(self) -> list[Instruction]:
        return [instruction for block in self.blocks for instruction in block.instructions if instruction.intrinsic]

    def users(self) -> dict[Value, list[Instruction]]:
        """The instructions that use each value, once per use, as things stand. Debug records are not users."""
        users: dict[Value, list[Instruction]] = {}
        for block in self.blocks:
            for instruction in block.instructions:
                if instruction.opcode != "debug":
                    for operand in instruction.operands:
                        if operand in users:
                            users[operand].append(instruction)
                        else:
                            users[operand] = [instruction]
        return users

    def users_of(self, values: Iterable[Value]) -> list[Instruction]:
        """The instructions, debug records among them, that use any of `values`. Much quicker than `users`."""
        wanted = set(values)
        if not wanted:
            return []
        unrelated = wanted.isdisjoint
        return [each for block in self.blocks for each in block.instructions if not unrelated(each.operands)]

    def remove(self, values: Iterable[Value]) -> None:
        """Those that are instructions. Their results must have no uses."""
        doomed = set(values)
        for block in {each.block for each in doomed if type(each) is Instruction}:
            block.instructions = [kept for kept in block.instructions if kept not in doomed]

    def redirect(self, replacements: Mapping[Value, Value]) -> list[Instruction]:
        """Gives every use of a key its replacement, in one pass. Returns the instructions that had such uses."""
        final = {old: _follow(replacements, new) for old, new in replacements.items() if old.type is not VOID}
        users = self.users_of(final)
        for user in users:
            user.operands = list(map(final.get, user.operands, user.operands))
        return users

    def replace(self, replacements: Mapping[Value, Value]) -> list[Instruction]:
        """Like `redirect`, and removes the instructions that are keys."""
        if not replacements:
            return []
        self.remove(replacements)
        return self.redirect(replacements)

    def _named_values(self) -> list[Value]:
        results = [instruction for block in self.blocks for instruction in block.instructions if instruction.ref]
        return [*self.header.arguments, *self.blocks, *results]

    @property
    def names(self) -> set[str]:
        """Every ref that is taken."""
        return self._names or self._take_names_of(self._named_values())

    def _take_names_of(self, values: list[Value]) -> set[str]:
        self._names = {value.ref for value in values}
        return self._names

    def fresh(self, ref: str, suffix: str = "") -> str:
        """`ref` with `suffix`, and with a number after that if it is taken."""
        wanted = unique = suffixed(ref, suffix) if suffix else ref
        names = self._names or self.names
        while unique in names:
            count = self._repeats[wanted] = self._repeats.get(wanted, 0) + 1
            unique = suffixed(wanted, f".{count}")
        names.add(unique)
        return unique

    def sibling(self, ref: str, header: Header, blocks: list[Block]) -> Function:
        """A new function, added to the module after this one, whose values have names taken from this one's."""
        function = Function(self.module, ref, line=self.line)
        function.header, function.blocks = header, blocks
        function.may_call_coroutine_intrinsics = True
        function._names, function._repeats = self.names, self._repeats
        self.module.add_function(function, after=self.ref)
        return function

    def name_values(self) -> None:
        """Turns `%5` into `%v5` and block `7` into `bb7`, since numbered values must keep their order."""
        values = self._named_values()
        numbered = [value for value in values if value.ref[1] in "0123456789"]
        if not numbered:
            return
        names = self._names or self._take_names_of(values)
        for value in numbered:
            ref = value.ref.replace("%", "%bb" if type(value) is Block else "%v")
            value.ref = self.fresh(ref) if ref in names else ref
            names.add(ref)


def _follow(replacements: Mapping[Value, Value], value: Value) -> Value:
    for _ in replacements:  # bounded, because dead code may replace values in a circle
        if value not in replacements:
            break
        value = replacements[value]
    return value
