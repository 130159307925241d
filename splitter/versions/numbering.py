"""Unnamed values and blocks, which LLVM numbers from 0 in each function, whether or not the text spells the number.

Giving them names is the answer to every trouble with numbers: `%5` becomes `%v5`, and block `7` becomes `bb7`.
A function as LLVM prints it spells every number but its entry's, and can be named as text. Any other is parsed.
"""

import re
from collections.abc import Iterable
from contextlib import suppress

from splitter.ir.errors import IRError
from splitter.ir.function import Function
from splitter.ir.instructions import Instruction
from splitter.versions.bodies import Definition, definitions
from splitter.versions.parsed import restructure
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import NAME, closing, split_list

NUMBER = r"(\d{1,10})(?![-\w$.])"
LABEL = rf"(\n[ \t]*+)({NAME}):"
BLOCK_ADDRESS = rf"((?:blockaddress\s*\(|uselistorder_bb)\s*(@{NAME})\s*,\s*)%{NUMBER}"


def name_coroutine_values(source: Source) -> None:
    code = source.code
    types = set(regex(r"%(\d+)\s*=\s*type\b").findall(code))
    edits: list[Edit] = []
    others = set()
    for definition in definitions(code, r"@llvm\.coro\.(?:id|begin)"):
        numbers = _Numbers(code, definition)
        if numbers.are_all_spelled() and types.isdisjoint(numbers.names) and not numbers.would_clash():
            edits.append((definition.parameters, definition.end, numbers.named()))
        else:
            others.add(definition.name)
    source.edit(edits, None)
    # Names are only a help. Printing a function anew would cost it its typed pointers.
    if others and "*" not in code:
        with suppress(IRError):
            _name(source, [each for each in definitions(source.code) if each.name in others], None)


def close_gaps(source: Source) -> None:
    """Before LLVM 18 no number may be skipped."""
    code = source.code
    doubtful = [each for each in definitions(code) if _Numbers(code, each).may_have_a_gap()]
    _name(source, doubtful, "values are named where their numbers have gaps", only_with_gaps=True)


def name_functions_that_count(source: Source, holding: str) -> None:
    """Names values where a number is used that no definition spells: one value fewer would change what it means."""
    code = source.code
    counting = [each for each in definitions(code, holding, r"%\d") if not _Numbers(code, each).are_all_spelled()]
    _name(source, counting, "values are named where their numbers are implied")


def close_gaps_in_globals(source: Source) -> None:
    numbers = sorted(set(map(int, regex(rf"@{NUMBER}").findall(source.code))))
    ranks = {number: rank for rank, number in enumerate(numbers)}
    source.substitute(rf"@{NUMBER}", lambda found: f"@{ranks[int(found[1])]}", "unnamed globals are numbered anew")


class _Numbers:
    """The numbers that a function's text defines, each with the name that it would get."""

    def __init__(self, code: str, definition: Definition) -> None:
        self.code = code
        self.header = code[definition.parameters : definition.body + 1]
        self.body = code[definition.body + 1 : definition.end]
        self.labels = [name for _, name in regex(LABEL).findall(self.body)]
        numbered = regex(rf"[^\s,(]\s+%{NUMBER}\s*[,)]").findall(self.header)
        self.entry = "" if regex(rf"\s*+{NAME}:").match(self.body) else str(int(numbered[-1]) + 1 if numbered else 0)
        self.names = {number: f"v{number}" for number in numbered + regex(r"%(\d{1,10})\s*=").findall(self.body)}
        self.names |= {name: f"bb{name}" for name in [self.entry, *self.labels] if name.isdigit() and len(name) <= 10}

    def _are_all_found(self) -> bool:
        parameters = split_list(self.header[1 : closing(self.header, 0)])
        have_names = all(regex(rf"\S\s+%{NAME}\s*\Z|\.\.\.").search(each) for each in parameters)
        return have_names and self._are_all_labels_found()

    def _are_all_labels_found(self) -> bool:
        return len(self.labels) == self.body.count(":")

    def are_all_spelled(self) -> bool:
        """Of those that are used."""
        return self._are_all_found() and self.names.keys() >= set(regex(f"%{NUMBER}").findall(self.body))

    def may_have_a_gap(self) -> bool:
        labels = [] if self._are_all_labels_found() else regex(r"(?<![-\w$.])(\d{1,10}):").findall(self.body)
        numbers = {*self.names, *labels}
        return max(map(int, numbers), default=-1) >= len(numbers)

    def would_clash(self) -> bool:
        """With a name that is taken, or with a block's address, which may stand anywhere."""
        taken = {*regex(r"%((?:v|bb)\d+)(?![-\w$.])").findall(self.header + self.body), *self.labels}
        return not taken.isdisjoint(self.names.values()) or "blockaddress" in self.code

    def named(self) -> str:
        """From the parameters to the end of the body."""
        names = self.names
        label = f" {names[self.entry]}: " if self.entry else ""
        body = regex(LABEL).sub(lambda found: f"{found[1]}{names.get(found[2], found[2])}:", self.body)
        return regex(f"%{NUMBER}").sub(lambda use: "%" + names.get(use[1], use[1]), self.header + label + body)


def _name(
    source: Source, chosen: Iterable[Definition], description: str | None, *, only_with_gaps: bool = False
) -> None:
    labels: dict[tuple[str, str], str] = {}

    def name(function: Function) -> list[Instruction]:
        values = [value for block in function.blocks for value in (block, *block.instructions)]
        numbers = [int(value.ref[1:]) for value in (*function.header.arguments, *values) if value.ref[1:].isdigit()]
        if not numbers or (only_with_gaps and numbers == list(range(len(numbers)))):
            return []
        old = [block.ref[1:] for block in function.blocks]
        function.name_values()
        labels.update({(function.ref, number): new.ref for number, new in zip(old, function.blocks, strict=True)})
        return function.blocks[0].instructions[:1]

    def block_address(found: re.Match[str]) -> str:
        return found[1] + labels.get((found[2], found[3]), f"%{found[3]}")

    restructure(source, chosen, name, description)
    if labels:
        source.substitute(BLOCK_ADDRESS, block_address, None)
