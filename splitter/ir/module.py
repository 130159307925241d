"""A module, held as text in top-level pieces. Functions, variables and types are read when something asks."""

import itertools
import re
from collections.abc import Iterable
from functools import cached_property

from .errors import IRError
from .function import Function
from .header import Variable
from .layout import DataLayout
from .names import canonical, suffixed
from .reading.cursor import Cursor, without_comments
from .reading.headers import read_variable
from .reading.known_forms import KnownForms
from .reading.pieces import cut_between_definitions, find_definitions
from .reading.types import read_type
from .strings import STRING
from .targets import inferred_layout
from .types import NamedStruct, StructType, Type

_STRUCT_DEFINITION = re.compile(r"=\s*type\s*(?:<?\s*\{|opaque)")
_GROUP_MEMBER = re.compile(rf"{STRING}(?:\s*+=\s*+{STRING})?|\w++(?:\((?>(?:[^()]++|\([^()]*+\))*)\)|\s*+=\s*+\w++)?")
_NAMED_ADDRESS_SPACE = re.compile(r'addrspace\("([AGP])"\)')
_MAX_ALIAS_DEPTH = 50


class Module:
    """Reads the IR of LLVM 15 to 23 as it is. A fault is raised as IRError when the part that has it is read.

    Pieces are known by the name that they define: `@f`, `%T`, `$comdat`, `#0`, `!5`, `!llvm.ident`, `triple`,
    `datalayout`. What has not been parsed or replaced is printed as it was written.
    """

    def __init__(self, text: str) -> None:
        #: The functions that have a body, in the order of the text, then those that were added.
        self.definitions: list[Function] = []
        self.forms = KnownForms(self.named_type)
        self._pieces: list[str] = []
        self._places: dict[str | None, int] = {}
        self._known_lines: dict[int, int] = {}
        self._functions: dict[str, Function] = {}
        self._variables: dict[str, Variable] = {}
        self._types: dict[str, Type | None] = {}
        self._groups: dict[str, tuple[str, ...]] = {}
        self._next_number = 0
        self._alias_depth = 0
        if 'addrspace("' in text:
            layout = Module(text.replace('addrspace("', 'addrspace( "')).layout
            text = _NAMED_ADDRESS_SPACE.sub(lambda found: f"addrspace({layout.address_spaces[found[1]]})", text)
        self._cut("\n" + text)  # so that every piece follows a newline
        self._original_count = len(self._pieces)
        self._hosts: dict[int, int] = {}  # for each added piece, the original one that it is printed after

    def _cut(self, text: str) -> None:
        position, line = 0, 0
        self._pieces.append("")
        for ref, start, body_start, end, first_line, last_line in find_definitions(text):
            self._cut_between(text[position:start].removesuffix("\n"), line)
            if ref in self._places:
                raise IRError(f"{ref} is defined twice", first_line, 1)
            function = self._functions[ref] = Function(self, ref, text[start:end], first_line, body_start - start)
            self.definitions.append(function)
            self._places[ref] = len(self._pieces)
            self._known_lines[len(self._pieces)] = first_line
            self._pieces.append("")
            position, line = end, last_line
        self._cut_between(text[position:], line)
        self._places.pop(None, None)

    def _cut_between(self, text: str, line: int) -> None:
        leading, pieces, names = cut_between_definitions(text, line)
        if leading:
            self._pieces.append(leading.removeprefix("\n"))
        if pieces:
            start = len(self._pieces)
            self._known_lines[start] = line + leading.count("\n") + 1
            refs = [canonical(name) if name and name[0] != "!" else name for name in names]  # most are metadata
            self._places.update(zip(refs, itertools.count(start)))
            self._pieces += pieces

    def text(self) -> str:
        texts = self._pieces[:]
        for function in self.definitions:
            texts[self._places[function.ref]] = function.text()
        guests: dict[int, list[str]] = {}
        for place, host in self._hosts.items():
            guests.setdefault(host, []).extend((texts[place],) if self._pieces[place] else ("", texts[place]))
        lines: list[str] = []
        start = 0
        for host in sorted(guests):
            lines += texts[start : host + 1]
            lines += guests[host]
            start = host + 1
        lines += texts[start : self._original_count]
        if not lines[-1].endswith("\n"):
            lines.append("")
        return "\n".join(lines if lines[0] or 0 in guests else lines[1:])

    # Pieces as text

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def names(self, sigil: str = "") -> list[str]:
        """Of all pieces, or of those that start with `sigil`."""
        return [name for name in self._places if name is not None and name.startswith(sigil)]

    def piece(self, name: str) -> str:
        """Its present text, with any comments after it; empty if there is no such piece."""
        if name not in self._places:
            return ""
        return self._pieces[self._places[name]] or self._functions[name].text()

    def line_of(self, name: str) -> int:
        """In the text that was read; 0 for a piece that was added."""
        place = known = self._places[name]
        if place >= self._original_count:
            return 0
        while known not in self._known_lines:
            known -= 1
        for earlier in range(known, place):
            self._known_lines[earlier + 1] = self._known_lines[earlier] + self._pieces[earlier].count("\n") + 1
        return self._known_lines[place]

    def set_piece(self, name: str, text: str) -> None:
        """`text` must not be a function's definition."""
        self._pieces[self._places[name]] = text
        self._variables.pop(name, None)
        function = self._functions.pop(name, None)
        if function is not None and not function.is_declaration:
            self.definitions.remove(function)

    def remove(self, name: str) -> None:
        self.set_piece(name, "")
        del self._places[name]

    def add(self, name: str, text: str, *, before: str = "", after: str = "") -> None:
        """Adds a piece at the end, or next to the piece that is named."""
        neighbour = self._places[before or after] if before or after else self._original_count - 1
        self._hosts[len(self._pieces)] = self._hosts.get(neighbour, neighbour - bool(before))
        self._places[name] = len(self._pieces)
        self._pieces.append(text)

    def add_function(self, function: Function, after: str = "") -> None:
        self.add(function.ref, "", after=after)
        self._functions[function.ref] = function
        self.definitions.append(function)

    def fresh(self, ref: str) -> str:
        """`ref`, with a number after it if it is taken."""
        unique, count = ref, 0
        while unique in self._places:
            count += 1
            unique = suffixed(ref, f".{count}")
        return unique

    def fresh_numbered(self, sigil: str) -> str:
        """A ref for a new metadata node (`!`) or attribute group (`#`), which no later call repeats."""
        self._next_number = max(self._next_number + 1, self._original_count)
        while f"{sigil}{self._next_number}" in self._places:
            self._next_number += 1
        return f"{sigil}{self._next_number}"

    # Pieces as objects

    def cursor(self, text: str, line: int = 0) -> Cursor:
        return Cursor(text, line, self.named_type)

    def _cursor_after_equals(self, name: str) -> Cursor:
        cursor = self.cursor(self.piece(name), self.line_of(name))
        while cursor.take() != "=":
            pass
        return cursor

    def function(self, ref: str) -> Function | None:
        """A definition or a declaration."""
        if ref not in self._functions:
            text = self.piece(ref)
            if not text.lstrip().startswith("declare"):
                return None
            self._functions[ref] = Function(self, ref, text, self.line_of(ref))
        return self._functions[ref]

    def variable(self, ref: str) -> Variable | None:
        """A global variable, alias or ifunc."""
        if ref not in self._variables:
            if ref[0] != "@" or ref not in self._places or self.function(ref) is not None:
                return None
            self._variables[ref] = read_variable(self.cursor(self.piece(ref), self.line_of(ref)))
        return self._variables[ref]

    def named_type(self, ref: str) -> Type | None:
        if ref not in self._types:
            if ref not in self._places:
                return None
            if _STRUCT_DEFINITION.search(self.piece(ref)):
                self._types[ref] = NamedStruct(ref, lambda: self._struct_body(ref))
            else:
                self._types[ref] = self._aliased_type(ref)
        return self._types[ref]

    def parse_type(self, text: str) -> Type:
        return read_type(self.cursor(text))

    def _struct_body(self, ref: str) -> StructType:
        cursor = self._cursor_after_equals(ref)
        cursor.expect("type")
        if cursor.token == "opaque":
            raise cursor.error(f"the type {ref} is opaque, and so has no size")
        body = read_type(cursor)
        if not isinstance(body, StructType):
            raise cursor.error(f"the type {ref} is not a struct")
        return body

    def _aliased_type(self, ref: str) -> Type:
        cursor = self._cursor_after_equals(ref)
        cursor.expect("type")
        self._alias_depth += 1
        try:
            if self._alias_depth > _MAX_ALIAS_DEPTH:
                raise cursor.error(f"the type {ref} is defined by itself, or nests too deeply")
            return read_type(cursor)
        finally:
            self._alias_depth -= 1

    def expand(self, attributes: Iterable[str]) -> list[str]:
        """The same attributes, with each group (`#0`) replaced by its members."""
        expanded: list[str] = []
        for attribute in attributes:
            expanded += self._group(attribute) if attribute[0] == "#" else (attribute,)
        return expanded

    def _group(self, ref: str) -> tuple[str, ...]:
        if ref not in self._groups:
            members = without_comments(self.piece(ref)).partition("{")[2]
            self._groups[ref] = tuple(_GROUP_MEMBER.findall(members))
        return self._groups[ref]

    def _string(self, name: str) -> str:
        return "".join(without_comments(self.piece(name)).split('"')[1:2])

    @cached_property
    def triple(self) -> str:
        """Empty if the module names none."""
        return self._string("triple")

    @property
    def written_layout(self) -> str:
        return self._string("datalayout")

    @cached_property
    def layout(self) -> DataLayout:
        """As opt-22 sees it."""
        try:
            return DataLayout(self.written_layout or inferred_layout(self.triple))
        except IRError as error:
            raise IRError(error.message, self.line_of("datalayout"), 1) from None
