"""Unnamed values and blocks, which LLVM numbers from 0 in each function, whether or not the text spells the number.

Giving them names is the answer to every trouble with numbers: `%5` becomes `%v5`, and block `7` becomes `bb7`.
"""

import re
from collections.abc import Iterable

from splitter.versions.bodies import Function, Statement, functions, labels, statements
from splitter.versions.source import Edit, Source, regex
from splitter.versions.syntax import LOCAL, NAME, TERMINATORS, TYPE_WORDS, WORD_END, WORD_START, split_list

NUMBER = r"(\d{1,10})(?![-\w$.])"
NO_RESULT = {"store", "fence", "ret", "br", "switch", "indirectbr", "resume", "catchret", "cleanupret", "unreachable"}
BLOCK_ADDRESS = rf"((?:blockaddress\s*\(|uselistorder_bb)\s*(@{NAME})\s*,\s*)%{NUMBER}"


def name_coroutine_values(source: Source) -> None:
    _name(source, functions(source.code, r"@llvm\.coro\.(?:id|begin)"), None)


def close_gaps(source: Source) -> None:
    """Before LLVM 18 no number may be skipped."""
    with_gaps = [function for function in functions(source.code, "") if _has_gap(source.code, function)]
    _name(source, with_gaps, "values are named where their numbers have gaps")


def name_functions_that_count(source: Source, holding: str) -> None:
    """Names values where a number is used that no definition spells: one value fewer would change what it means."""
    code = source.code
    counting = []
    for function in functions(code, holding):
        used = set(regex(rf"%{NUMBER}").findall(code, function.body, function.end))
        if used and used.difference(_spelled_numbers(code, function), map(str, _first_numbers(code, function))):
            counting.append(function)
    _name(source, counting, "values are named where their numbers are implied")


def close_gaps_in_globals(source: Source) -> None:
    numbers = sorted(set(map(int, regex(rf"@{NUMBER}").findall(source.code))))
    ranks = {number: rank for rank, number in enumerate(numbers)}
    source.substitute(rf"@{NUMBER}", lambda found: f"@{ranks[int(found[1])]}", "unnamed globals are numbered anew")


def _numbered_values(code: str, function: Function) -> list[str]:
    return regex(r"%(\d{1,10})\s*=").findall(code, function.body, function.end)


def _numbered_labels(code: str, function: Function) -> list[re.Match[str]]:
    return [label for label in labels(code, function) if _is_number(label[1])]


def _spelled_numbers(code: str, function: Function) -> list[str]:
    return _numbered_values(code, function) + [label[1] for label in _numbered_labels(code, function)]


def _parameters(code: str, function: Function) -> list[tuple[int, str | None]]:
    """The end of each parameter, and its name."""
    found = []
    position = function.parameters[0]
    for parameter in split_list(code[position + 1 : function.parameters[1]]):
        position += len(parameter) + 1
        parameter = parameter.strip()
        name = regex(rf"%({NAME})").fullmatch(parameter, max(parameter.rfind("%"), 1))
        if parameter != "...":
            found.append((position, name[1] if name else None))
    return found


def _is_number(name: str) -> bool:
    return name.isascii() and name.isdigit() and len(name) <= 10


def _first_numbers(code: str, function: Function) -> list[int]:
    """The numbers of the unnamed parameters, and of an entry block without a label."""
    numbers = [-1]
    for _, name in _parameters(code, function):
        if name is None or _is_number(name):
            numbers.append(numbers[-1] + 1 if name is None else int(name))
    if not _has_entry_label(code, function):
        numbers.append(numbers[-1] + 1)
    return numbers[1:]


def _has_entry_label(code: str, function: Function) -> bool:
    return bool(regex(rf"\s*+{NAME}:").match(code, function.body + 1))


def _has_gap(code: str, function: Function) -> bool:
    numbers = [*_first_numbers(code, function), *map(int, _spelled_numbers(code, function))]
    if max(numbers, default=-1) < len(numbers):
        return False
    # Values whose numbers are implied may fill the gaps.
    return any(number != rank for rank, (number, _, _) in enumerate(_definitions(code, function)))


def _definitions(code: str, function: Function) -> list[tuple[int, str, Edit | None]]:
    """Each unnamed value and block in order: its number, "v" or "bb", and a template that spells it if nothing does."""
    found: list[tuple[int, str, Edit | None]] = []

    def add(name: str | None, kind: str, position: int, template: str) -> None:
        if name is None:
            found.append((found[-1][0] + 1 if found else 0, kind, (position, position, template)))
        elif _is_number(name):
            found.append((int(name), kind, None))

    for end, name in _parameters(code, function):
        add(name, "v", end, " %{}")
    in_block = False
    for statement in statements(code, function):
        if not statement.opcode:
            add(statement.name, "bb", 0, "")
        else:
            if not in_block:
                add(None, "bb", statement.start, "{}: ")
            if statement.name or _has_result(code, statement):
                add(statement.name, "v", statement.start, "%{} = ")
        in_block = not regex(TERMINATORS).fullmatch(statement.opcode)
    return found


def _has_result(code: str, statement: Statement) -> bool:
    if statement.opcode not in ("call", "invoke", "callbr"):
        return statement.opcode not in NO_RESULT
    returned = regex(rf"{WORD_START}(?:{TYPE_WORDS}){WORD_END}|[%@\[{{<]|\bcall|\binvoke").search(
        code, statement.operands
    )
    pointer_to_function = r"\s*\((?>(?:[^()]++|\([^()]*+\))*)\)\s*\*"
    return not returned or returned[0] != "void" or bool(regex(pointer_to_function).match(code, returned.end()))


def _name(source: Source, chosen: Iterable[Function], description: str | None) -> None:
    code = source.code
    edits: list[Edit] = []
    names_by_function = {}
    types: set[str] | None = None
    for function in chosen:
        if types is None:
            types = set(regex(r"%(\d+)\s*=\s*type\b").findall(code))
        namer = _Namer(source, function, types)
        text = namer.text()
        if namer.names:
            names_by_function[function.name] = namer.names
            edits.append((*namer.span, text))
    source.edit(edits, description)

    def block_address(found: re.Match[str]) -> str:
        return f"{found[1]}%{names_by_function.get(found[2], {}).get(found[3], found[3])}"

    if edits and ("blockaddress" in code or "uselistorder_bb" in code):
        source.substitute(BLOCK_ADDRESS, block_address, None)


class _Namer:
    """Names one function's values."""

    def __init__(self, source: Source, function: Function, types: set[str]) -> None:
        self.source = source
        self.code = source.code
        self.function = function
        self.types = types
        self.names: dict[str, str] = {}
        self.span = (function.parameters[0], function.end)
        self.taken = set(regex(r"%((?:v|bb)\d+)(?![-\w$.])").findall(self.code, *self.span))
        self.taken.update(label[1] for label in labels(self.code, function))

    def text(self) -> str:
        """From the parameters to the end of the body."""
        pieces: list[str] = []
        position = self.span[0]
        for start, end, spelling in sorted(self._spellings(), key=lambda edit: edit[0]):
            pieces += (self.code[position:start], spelling)
            position = end
        text = "".join([*pieces, self.code[position : self.span[1]]])
        types = set() if self.types.isdisjoint(self.names) else _type_positions(text)

        def use(found: re.Match[str]) -> str:
            if found[1] is None or found.start() in types:
                return found[0]
            return "%" + self.names.get(found[1], found[1])

        # A block address may be another function's, so those are left for later.
        block_address = r"|blockaddress\s*\([^()]*\)" if "blockaddress" in text else ""
        return regex(f"%{NUMBER}{block_address}").sub(use, text)

    def _spellings(self) -> list[Edit]:
        """Chooses the names, and spells those of labels and of the definitions that had no number in the text."""
        code, function = self.code, self.function
        parameters = [name for _, name in _parameters(code, function) if name and _is_number(name)]
        for number in parameters + _numbered_values(code, function):
            self._name(number, "v")
        edits = [(*label.span(1), self._name(label[1], "bb")) for label in _numbered_labels(code, function)]

        implied = set(regex(f"%{NUMBER}").findall(code, *self.span)).difference(self.names)
        entry = "" if _has_entry_label(code, function) else str(_first_numbers(code, function)[-1])
        if implied == {entry}:  # the common case, which is worth sparing a walk over the instructions
            return [*edits, (function.body + 1, function.body + 1, f" {self._name(entry, 'bb')}: ")]
        for implied_number, kind, spelling in _definitions(code, function) if implied else ():
            if spelling and str(implied_number) in implied:
                edits.append((spelling[0], spelling[1], spelling[2].format(self._name(str(implied_number), kind))))
        return edits

    def _name(self, number: str, kind: str) -> str:
        name = kind + number
        self.names[number] = self.source.fresh(name) if name in self.taken else name
        return self.names[number]


def _type_positions(text: str) -> set[int]:
    """Where `%1` is the unnamed type of that number, not the value. Only the tokens around it tell."""
    tokens = list(regex(rf"{LOCAL}(?:\s*=)?|{NAME}:?|\S").finditer(text))
    operand = regex(r"[%@][^=]*|-?\d[^:]*|[*{<\[]|zeroinitializer|undef|poison|null|addrspace")
    before_a_type = regex(
        r"[({]|x|to|alloca|inalloca|load|volatile|atomic|getelementptr|inbounds|nuw|nusw|landingpad|call|invoke"
    )
    positions = set()
    brackets: list[str] = []
    in_body = False
    for previous, token, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if previous[0] == "{" and not brackets and not in_body:
            in_body = True
        elif previous[0] in ("(", "[", "{"):
            brackets.append(previous[0])
        elif previous[0] in (")", "]", "}") and brackets:
            brackets.pop()
        if not regex(r"%\d+").fullmatch(token[0]) or previous[0] in ("label", "within", "from"):
            continue
        in_a_list = previous[0] == "," and len(brackets) > 0 and brackets[-1] != "["
        if before_a_type.fullmatch(previous[0]) or in_a_list or operand.fullmatch(following[0]):
            positions.add(token.start())
    return positions
