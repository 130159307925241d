"""The values of the canonical form. Equal literals and formulas are one object, so terms compare by identity."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeGuard, cast

from splitter.ir.types import I1, I64, IntType, Type
from splitter.ir.values import Integer

from ..spelling import HOLE

DEEPEST_FORMULA = 24  # a longer chain is cut by a step, so that substituting into a formula has a bounded cost


class Term:
    """As itself, an argument. `name` and `line` are those of the output, and take no part in comparing."""

    __slots__ = ("line", "name", "type")
    operands: Sequence[Term] = ()
    depth = 0

    def __init__(self, type_: Type, name: str, line: int = 0) -> None:
        self.type = type_
        self.name = name
        self.line = line


class Literal(Term):
    """`name` is its text. `number` is that of an integer."""

    __slots__ = ("number",)
    number: int | None


class Phi(Term):
    """A variable that edges assign."""

    __slots__ = ()


class SlotPlace(NamedTuple):
    coroutine: str
    field: int
    offset: int


class Formula(Term):
    """A computation that cannot trap and reads no memory, so that it makes no difference where it stands.

    The address of a frame slot has the opcode `slot`, and the frame as its operand. A first slot that cannot move is
    written as the frame itself.
    """

    __slots__ = ("depth", "detail", "opcode", "operands", "template")
    opcode: str
    template: str
    detail: tuple[str | int, ...]

    @property
    def slot(self) -> SlotPlace:
        return cast(SlotPlace, self.detail)


class Role(Enum):
    EFFECT = auto()  # stays, and in its place
    READ = auto()  # goes if unused, and may change places with other reads: a plain load, a division
    STACK = auto()  # an alloca of fixed size


class Step(Term):
    """An instruction that has a place in a block.

    `size` is the bytes that a plain load or store accesses, and otherwise 0. A load `is_safe` if it can fail nowhere.
    """

    __slots__ = ("is_safe", "opcode", "operands", "role", "size", "template")

    def __init__(self, term: Term, opcode: str, template: str, operands: Sequence[Term], role: Role) -> None:
        self.type, self.name, self.line = term.type, term.name, term.line
        self.opcode = opcode
        self.template = template
        self.operands = operands
        self.role = role
        self.size = 0
        self.is_safe = False


_MAKES_POISON = re.compile(
    r"[a-z ]*? (?:nus?w|nsw|nneg|exact|disjoint|samesign|inbounds|fast|nnan|ninf) |shl|[al]shr|fpto|\w+element|shuffle"
)
_NEGATIONS = {"ne": "eq", "sge": "slt", "sle": "sgt", "uge": "ult", "ule": "ugt"}
_ORDERS: dict[str, Callable[[int, int], bool]] = {"eq": operator.eq, "lt": operator.lt, "gt": operator.gt}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


class Terms:
    """Makes the literals and formulas of one function, folding constants as it goes."""

    def __init__(self) -> None:
        self._literals: dict[tuple[str, str], Literal] = {}
        self._formulas: dict[tuple[object, ...], Term] = {}
        self.true = self.integer(I1, 1)
        self.false = self.integer(I1, 0)

    def literal(self, type_: Type, text: str, number: int | None = None) -> Literal:
        key = (type_.text, text)
        if key not in self._literals:
            literal = self._literals[key] = Literal(type_, text)
            literal.number = number
        return self._literals[key]

    def integer(self, type_: Type, number: int) -> Literal:
        assert isinstance(type_, IntType)
        wrapped = Integer(type_, number)
        return self.literal(type_, wrapped.ref, wrapped.value)

    def formula(
        self, like: Term, opcode: str, template: str, operands: Sequence[Term], detail: tuple[str | int, ...] = ()
    ) -> Term:
        """`like` gives the type, name and line."""
        key = (template, detail, *operands)
        term = self._formulas.get(key)
        if term is None:
            term = formula = Formula(like.type, like.name, like.line)
            formula.opcode, formula.template, formula.detail = opcode, template, detail
            formula.operands = tuple(operands)
            formula.depth = 1 + max([operand.depth for operand in operands])
            if opcode in _FOLDS:
                term = _FOLDS[opcode](self, formula) or formula
            self._formulas[key] = term
        return term

    def comparison(self, like: Term, predicate: str, left: Term, right: Term) -> Term:
        template = f"icmp {predicate} {left.type} {HOLE}, {HOLE}"
        return self.formula(Term(I1, like.name, like.line), "icmp", template, (left, right), (predicate,))

    def negation(self, condition: Term) -> Term:
        like = Term(I1, "%not", condition.line)
        return self.formula(like, "xor", f"xor i1 {HOLE}, {HOLE}", (condition, self.true))

    def select(self, like: Term, condition: Term, chosen: Term, otherwise: Term) -> Term:
        template = f"select i1 {HOLE}, {like.type} {HOLE}, {like.type} {HOLE}"
        return self.formula(like, "select", template, (condition, chosen, otherwise))

    def negated(self, term: Term) -> Term | None:
        """What `term` is the negation of, if it is one."""
        is_negation = isinstance(term, Formula) and term.opcode == "xor" and term.operands[1] is self.true
        return term.operands[0] if is_negation else None

    def substitute(self, root: Term, known: dict[Term, Term], again: Mapping[Term, Term] = {}) -> Term:
        """`root` with each key of `known` replaced by its value. What is worked out on the way is added to `known`.

        Keys of `again` are replaced too, and their replacements are substituted in turn.
        """
        if not root.depth and root not in again:
            return known.setdefault(root, root)
        waiting = [root]
        while waiting:
            term = waiting[-1]
            if term in known:
                waiting.pop()
                continue
            parts = (again[term],) if term in again else term.operands if term.depth else ()
            if missing := [part for part in parts if part not in known]:
                waiting += missing
                continue
            done = tuple([known[part] for part in parts])
            if term in again:
                known[term] = done[0]
            elif isinstance(term, Formula) and done != parts:
                known[term] = self.formula(term, term.opcode, term.template, done, term.detail)
            else:
                known[term] = term
        return known[root]


def is_slot(value: object) -> TypeGuard[Formula]:
    return isinstance(value, Formula) and value.opcode == "slot"


def number_of(term: Term) -> int | None:
    return term.number if isinstance(term, Literal) else None


def can_make_poison(formula: Formula) -> bool:
    """From operands that are not poison."""
    return bool(_MAKES_POISON.match(formula.template))


def _unsigned(term: Term, number: int) -> int:
    assert isinstance(term.type, IntType)
    return number % (1 << term.type.bits)


def _fold_comparison(terms: Terms, formula: Formula) -> Term | None:
    predicate, (left, right) = str(formula.detail[0]), formula.operands
    if formula.type != I1 or can_make_poison(formula):
        return None
    if predicate in _NEGATIONS:
        return terms.negation(terms.comparison(formula, _NEGATIONS[predicate], left, right))
    first, second = number_of(left), number_of(right)
    if first is not None and second is not None and (predicate == "eq" or left.type != I1):
        if predicate[0] == "u":
            first, second = _unsigned(left, first), _unsigned(right, second)
        return terms.integer(I1, _ORDERS[predicate[-2:]](first, second)) if predicate[-2:] in _ORDERS else None
    if predicate != "eq":
        return None
    if left.name == right.name == "null":
        return terms.true
    if isinstance(left, Literal) and not isinstance(right, Literal):
        return terms.comparison(formula, predicate, right, left)
    if left.type == I1 and second is not None:
        return left if second else terms.negation(left)
    return None


def _fold_arithmetic(terms: Terms, formula: Formula) -> Term | None:
    left, right = formula.operands
    first, second = number_of(left), number_of(right)
    if can_make_poison(formula):
        return None
    if first is not None and second is not None:
        return terms.integer(formula.type, _ARITHMETIC[formula.opcode](first, second))
    if formula.opcode in ("and", "or") and formula.type == I1 and (first is None) != (second is None):
        constant, other = (left, right) if second is None else (right, left)
        return other if (constant is terms.true) == (formula.opcode == "and") else constant
    if formula.opcode == "xor" and right is terms.true:
        return terms.negated(left)
    return None


def _fold_select(terms: Terms, formula: Formula) -> Term | None:
    condition, chosen, otherwise = formula.operands
    if can_make_poison(formula):
        return None
    if condition is terms.true or chosen is otherwise:
        return chosen
    if condition is terms.false:
        return otherwise
    if chosen is terms.true and otherwise is terms.false:
        return condition
    if chosen is terms.false and otherwise is terms.true:
        return terms.negation(condition)
    if opposite := terms.negated(condition):
        return terms.formula(formula, "select", formula.template, (opposite, otherwise, chosen))
    if _is_insertion(chosen) and _is_insertion(otherwise) and chosen.template == otherwise.template:
        members = [
            terms.select(Term(first.type, formula.name, formula.line), condition, first, second)
            for first, second in zip(chosen.operands, otherwise.operands, strict=True)
        ]
        return terms.formula(formula, "insertvalue", chosen.template, members, chosen.detail)
    return None


def _is_insertion(term: Term) -> TypeGuard[Formula]:
    return isinstance(term, Formula) and term.opcode == "insertvalue"


def _fold_cast(terms: Terms, formula: Formula) -> Term | None:
    (source,) = formula.operands
    if source.type == formula.type:
        return source
    number = number_of(source)
    if number is None or formula.opcode == "bitcast" or can_make_poison(formula):
        return None
    if formula.opcode == "sext" and source.type == I1:
        number = -number
    return terms.integer(formula.type, _unsigned(source, number) if formula.opcode == "zext" else number)


def _fold_address(terms: Terms, formula: Formula) -> Term | None:
    base, *indices = formula.operands
    if base.type == formula.type and all(number_of(index) == 0 for index in indices):
        return base
    if len(indices) == 1 and formula.template.endswith(f"i32 {HOLE}") and (number := number_of(indices[0])) is not None:
        template = formula.template.removesuffix(f"i32 {HOLE}") + f"i64 {HOLE}"  # as LLVM 23 writes its offsets
        return terms.formula(formula, formula.opcode, template, (base, terms.integer(I64, number)), formula.detail)
    return None


def _fold_member(terms: Terms, formula: Formula) -> Term | None:
    aggregate = formula.operands[0]
    while _is_insertion(aggregate):
        if aggregate.detail == formula.detail:
            return aggregate.operands[1]
        if aggregate.detail[0] == formula.detail[0]:
            break
        aggregate = aggregate.operands[0]
    return None


def _fold_insertion(terms: Terms, formula: Formula) -> Term | None:
    """To insert poison where there is poison already changes nothing."""
    whole, member = formula.operands
    rest = whole
    while _is_insertion(rest) and rest.detail[0] != formula.detail[0]:
        rest = rest.operands[0]
    return whole if member.name == rest.name == "poison" else None


_FOLDS: dict[str, Callable[[Terms, Formula], Term | None]] = {
    "icmp": _fold_comparison,
    "select": _fold_select,
    "getelementptr": _fold_address,
    "extractvalue": _fold_member,
    "insertvalue": _fold_insertion,
    **dict.fromkeys(_ARITHMETIC, _fold_arithmetic),
    **dict.fromkeys(("zext", "sext", "trunc", "bitcast"), _fold_cast),
}
