"""The nodes of a program, each of which is its C++ text with its meaning, and the scope in which they are drawn."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from textwrap import indent
from typing import Generic, NamedTuple, TypeVar

from triage.generate.cpp.features import Feature
from triage.generate.cpp.run import LARGEST_INT, Run
from triage.generate.dice import Dice

Node = TypeVar("Node")


class Expression(NamedTuple):
    """An int that is not negative. Its text can stand as an operand."""

    text: str
    evaluate: Callable[[Run], int]

    def evaluate_fully(self, run: Run) -> int:
        with run.full_expression():
            value = self.evaluate(run)
        # Every variable gets its value here, and one expression cannot grow its operands a thousandfold.
        if value > LARGEST_INT // 1000:
            raise OverflowError
        return value


class Statement(NamedTuple):
    text: str
    execute: Callable[[Run], None]


@dataclass(frozen=True)
class Rule(Generic[Node]):
    """One way to write a node, for programs that have all of `features`."""

    write: Callable[["Scope"], Node]
    features: tuple[Feature, ...] = ()
    weight: int = 2
    fits: Callable[["Scope"], bool] = lambda scope: True


@dataclass
class Plan:
    """What all parts of one program share. `traits` select lines of runtime.hpp."""

    dice: Dice
    features: frozenset[Feature]
    traits: frozenset[str]
    expressions: Sequence[Rule[Expression]]
    statements: Sequence[Rule[Statement]]
    budget: int
    used: set[Feature] = field(default_factory=set)
    definitions: list[str] = field(default_factory=list)
    names: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Scope:
    """A place in a coroutine. `values` can be read there without effect, and `variables` can be assigned.

    Where the order in which temporaries die is open, the scope `is_quiet`: they are counted, and print nothing.
    """

    plan: Plan
    values: list[Expression] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    operand_depth: int = 0
    block_depth: int = 0
    call_depth: int = 0
    is_in_loop: bool = False
    is_in_template: bool = False
    is_quiet: bool = False

    @property
    def dice(self) -> Dice:
        return self.plan.dice

    @property
    def object_kind(self) -> str:
        return "Counted" if self.is_quiet else "Loud"

    def takes(self, feature: Feature, probability: float) -> bool:
        """Whether to use a feature here, which then counts as used."""
        is_taken = feature in self.plan.features and self.dice.chance(probability)
        if is_taken:
            self.plan.used.add(feature)
        return is_taken

    def name(self, stem: str) -> str:
        self.plan.names[stem] += 1
        return f"{stem}{self.plan.names[stem]}"

    def declare(self, name: str, reading: str = "{}") -> None:
        self.values.append(Expression(reading.format(name), lambda run: run.variables[name]))

    def quiet(self) -> "Scope":
        return replace(self, is_quiet=True)

    def inner(self) -> "Scope":
        return replace(self, values=[*self.values], variables=[*self.variables], block_depth=self.block_depth + 1)

    def literal(self) -> Expression:
        value = self.dice.between(0, 40)
        return Expression(str(value), lambda run: value)

    def pure(self) -> Expression:
        """An expression whose place in the order of evaluation does not matter."""
        return self.dice.pick(self.values) if self.values and self.dice.chance(0.6) else self.literal()

    def expression(self) -> Expression:
        if self.dice.chance(self.operand_depth * 0.34):
            return self.pure()
        return replace(self, operand_depth=self.operand_depth + 1)._draw(self.plan.expressions)

    def statements(self, most: int) -> Statement:
        """At least one statement. They declare their names in this scope."""
        drawn: list[Statement] = []
        while not drawn or (len(drawn) < most and self.plan.budget > 0):
            self.plan.budget -= 1
            drawn.append(self._draw(self.plan.statements))
        return sequence(drawn)

    def block(self) -> Statement:
        return braced(self.inner().statements(self.dice.between(1, 3)))

    def _draw(self, rules: Sequence[Rule[Node]]) -> Node:
        allowed = [rule for rule in rules if self.plan.features.issuperset(rule.features) and rule.fits(self)]
        rule = self.dice.weighted([(rule, rule.weight) for rule in allowed])
        self.plan.used.update(rule.features)
        return rule.write(self)


def sequence(statements: Sequence[Statement]) -> Statement:
    def execute(run: Run) -> None:
        for statement in statements:
            statement.execute(run)

    return Statement("\n".join(statement.text for statement in statements), execute)


def braced(body: Statement) -> Statement:
    def execute(run: Run) -> None:
        with run.block():
            body.execute(run)

    return Statement(f"{{\n{indent(body.text, '  ')}\n}}", execute)


def filled(form: str, operands: Iterable[Expression]) -> str:
    """The form with an operand in place of each `$`."""
    for operand in operands:
        form = form.replace("$", operand.text, 1)
    return form
