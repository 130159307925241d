"""The diff of one function: both sides in canonical form, the second under the first's names."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from splitter.ir.names import bare
from triage.outputs.names import coroutine_of
from triage.outputs.symbols import demangle

from .canonical.functions import CanonicalFunction
from .canonical.graph import Node
from .canonical.listing import Named, Statement
from .canonical.terms import Literal, is_slot
from .matching import align, diff_lines, elect
from .metadata import MARK, with_identities
from .results import Diff, Line
from .spelling import HOLE

SlotNames = Mapping[tuple[str, int], str]
"""By the coroutine's name and the field's number."""


class ComparedFunction(NamedTuple):
    ref: str
    diff: Diff | None  # None if the two are the same
    defects: list[list[str]]  # why each side is invalid


class FunctionPair:
    """Either side may lack the function."""

    def __init__(self, ref: str, first: CanonicalFunction | None, second: CanonicalFunction | None) -> None:
        self.ref = ref
        self.sides = first, second
        self._value_votes: Counter[tuple[Named, Named]] = Counter()
        #: For each coroutine, how often two fields stand in the same place.
        self.slot_votes: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
        if first and second:
            self._vote(first, second)

    def _vote(self, first: CanonicalFunction, second: CanonicalFunction) -> None:
        left, right = first.head + first.body, second.head + second.body
        for ours, theirs in zip(_arguments(first), _arguments(second), strict=False):
            self._value_votes[ours, theirs] += len(left)
        shapes = [_shape(each, first) for each in left], [_shape(each, second) for each in right]
        opcodes = [_opcode(each.template) for each in left], [_opcode(each.template) for each in right]
        if shapes[0] == shapes[1]:
            pairs = [(position, position) for position in range(len(left))]
        else:
            in_context = _in_context(left, shapes[0]), _in_context(right, shapes[1])
            by_name = _with_names(left, shapes[0]), _with_names(right, shapes[1])
            pairs = align([by_name, in_context, shapes, opcodes])
        for here, there in pairs:
            ours_, theirs_ = left[here], right[there]
            if ours_.result and theirs_.result:
                self._value_votes[ours_.result, theirs_.result] += 2 if shapes[0][here] == shapes[1][there] else 1
            if opcodes[0][here] == opcodes[1][there] and len(ours_.operands) == len(theirs_.operands):
                for operands in zip(ours_.operands, theirs_.operands, strict=True):
                    self._vote_for_operands(*operands)

    def _vote_for_operands(self, ours: Named, theirs: Named) -> None:
        while is_slot(ours) and is_slot(theirs):
            if ours.slot.coroutine == theirs.slot.coroutine:
                self.slot_votes[ours.slot.coroutine][ours.slot.field, theirs.slot.field] += 1
            ours, theirs = ours.operands[0], theirs.operands[0]
        if type(ours) is type(theirs) and not (isinstance(ours, Literal) or is_slot(ours) or is_slot(theirs)):
            self._value_votes[ours, theirs] += 1

    def compared(self, first_slots: SlotNames, second_slots: SlotNames) -> ComparedFunction:
        first, second = self.sides
        names = _Names()
        left = _lines(first, names, first_slots) if first else []
        for theirs, ours in elect(self._value_votes).items():
            names[theirs] = names[ours]
        right = _lines(second, names, second_slots) if second else []
        stretches = diff_lines([line.text for line in left], [line.text for line in right])
        is_same = all(stretch.same for stretch in stretches)
        diff = None if is_same else Diff(bare(self.ref), demangle(bare(self.ref)), left, right, stretches)
        return ComparedFunction(self.ref, diff, [side.defects if side else [] for side in self.sides])


def _arguments(function: CanonicalFunction) -> list[Named]:
    return [argument for statement in function.head for argument in statement.operands]


@lru_cache(maxsize=1024)
def _opcode(template: str) -> str:
    words = template.split(" ", 2)
    return words[1] if words[0].endswith("tail") else words[0]


def _shape(statement: Statement, function: CanonicalFunction) -> int:
    """All that a line says without naming a value."""
    parts: list[Hashable] = [statement.template.partition(MARK)[0]]
    for operand in statement.operands:
        if isinstance(operand, Literal):
            parts.append(operand.name)
        elif is_slot(operand):
            name, field, offset = operand.slot
            slot = function.side.coroutines[name].layout.slots[field]
            parts.append(offset if name in function.side.by_offset else slot.type)
    return hash(tuple(parts))


def _with_names(statements: list[Statement], shapes: list[int]) -> list[Hashable]:
    """Two outputs of one case mostly name a value alike. A line that has no name to go by equals no other."""
    keys: list[Hashable] = []
    for statement, shape in zip(statements, shapes, strict=True):
        names = [
            each.name for each in (statement.result, *statement.operands) if each and not isinstance(each, Literal)
        ]
        is_telling = statement.template and names and not any(map(_is_numbered, names))
        keys.append(hash((shape, *names)) if is_telling else object())
    return keys


@lru_cache(maxsize=1024)
def _is_numbered(name: str) -> bool:
    return name[1:].isdigit()


def _in_context(statements: list[Statement], shapes: list[int]) -> list[int]:
    """A line's shape with those of its operands' definitions. A block is known by its first lines."""
    known = {
        statement.result: hash(tuple(shapes[position : position + 3])) if not statement.template else shapes[position]
        for position, statement in enumerate(statements)
        if statement.result
    }
    return [
        hash((shape, statement.result and known[statement.result], *[known.get(each) for each in statement.operands]))
        for statement, shape in zip(statements, shapes, strict=True)
    ]


class _Names(dict[Named, str]):
    """Each value keeps the name that it has in its output, unless another has taken that."""

    def __init__(self) -> None:
        self._repeats: Counter[str] = Counter()

    def __missing__(self, value: Named) -> str:
        name = value.name
        if not isinstance(value, Literal):
            while name in self._repeats:
                self._repeats[value.name] += 1
                name = f"{value.name}.{self._repeats[value.name]}"
            self._repeats[name] = 0
        self[value] = name
        return name


@lru_cache(maxsize=1024)
def _as_format(template: str) -> str:
    return template.replace("%", "%%").replace(HOLE, "%s")


def _lines(function: CanonicalFunction, names: _Names, slots: SlotNames) -> list[Line]:
    coroutine = coroutine_of(bare(function.function.ref))

    @cache
    def spelt(operand: Named) -> str:
        subscripts = ""
        while is_slot(operand):
            name, field, _ = operand.slot
            owner = "" if name == coroutine else f"{name}: "
            subscripts = f"[{owner}{slots[name, field]}]{subscripts}"
            operand = operand.operands[0]
        return names[operand] + subscripts

    def text(statement: Statement) -> str:
        return _as_format(statement.template) % tuple(map(spelt, statement.operands))

    texts = [text(each) for each in function.head]
    for statement in function.body:
        if isinstance(statement.result, Node):
            texts.append(f"{names[statement.result][1:]}:")
        elif statement.result:
            texts.append(f"  {names[statement.result]} = {text(statement)}")
        else:
            texts.append(f"  {text(statement)}")
    return list(map(Line, with_identities(texts), [each.line for each in function.head + function.body]))
