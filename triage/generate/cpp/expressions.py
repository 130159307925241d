"""Expressions that hold other expressions, and so hold a suspend part of the way through."""

from functools import partial

from triage.generate.cpp.features import Feature
from triage.generate.cpp.run import Run, Thrown
from triage.generate.cpp.tree import Expression, Rule, Scope, filled

# Each form is worth the sum of its operands. These evaluate them from left to right.
ORDERED = {
    "Sum{$, $}.total": (Feature.INITIALISERS,),
    "Pair<Counted>{$, $}.get()": (Feature.INITIALISERS,),
    "Derived{{$, $}, $}.get()": (Feature.INITIALISERS,),
    "add_all({$, $})": (Feature.INITIALISERS,),
    "Pair<Ticket>{$, $}.get()": (Feature.INITIALISERS, Feature.TRIVIAL_ABI),
    "Both<Ticket>{Ticket{$}, Ticket{$}}.total": (Feature.TRIVIAL_ABI,),
    "Both<Counted>{Counted{$}, Counted{$}}.total": (Feature.ARGUMENTS,),
    "Both<Wide>{Wide{$}, Wide{$}}.total": (Feature.OVER_ALIGNED,),
    "consume(new Counted{$})": (Feature.NEW,),
    "consume(new Counted(Sum{$, $}.total))": (Feature.NEW,),
    "consume(new Pair<Counted>{$, $})": (Feature.NEW,),
}

# These may evaluate them in any order, so only one operand has effects.
UNORDERED = {
    "($ + $)": (),
    "add(Counted{$}, Counted{$})": (Feature.ARGUMENTS,),
    "add(Large{$}, Large{$})": (Feature.ARGUMENTS,),
    "add(Ticket{$}, Counted{$})": (Feature.TRIVIAL_ABI,),
    "add(Wide{$}, Counted{$})": (Feature.OVER_ALIGNED,),
    "[a = Counted{$}, b = Counted{$}] { return a.get() + b.get(); }()": (Feature.LAMBDAS,),
}


def _sum(form: str, operands: list[Expression]) -> Expression:
    return Expression(filled(form, operands), lambda run: sum(operand.evaluate(run) for operand in operands))


def _ordered(form: str, scope: Scope) -> Expression:
    return _sum(form, [scope.expression() for _ in range(form.count("$"))])


def _unordered(form: str, scope: Scope) -> Expression:
    return _sum(form, scope.dice.sample([scope.pure(), scope.expression()], 2))


def temporary(scope: Scope) -> Expression:
    """Unlike other expressions, its text is an object, whose `get()` is the value."""
    kind, value = scope.object_kind, scope.expression()
    return Expression(f"{kind}{{{value.text}}}", lambda run: run.make(kind, value.evaluate(run), run.temporaries))


def condition(scope: Scope) -> Expression:
    """Holds about half of the time. As an operand, its text needs brackets."""
    value = scope.expression()
    return Expression(f"{value.text} % 2", lambda run: value.evaluate(run) % 2)


def _member_call(scope: Scope) -> Expression:
    """The object is evaluated before the argument."""
    return _sum("$.plus($)", [temporary(scope), scope.expression()])


def _choice(scope: Scope) -> Expression:
    test = condition(scope)
    if scope.takes(Feature.TEMPORARIES, 0.5):
        form, arms = "($ ? $ : $).get()", [temporary(scope), temporary(scope)]
    else:
        form, arms = "($ ? $ : $)", [scope.expression(), scope.expression()]
    return Expression(filled(form, [test, *arms]), lambda run: arms[0 if test.evaluate(run) else 1].evaluate(run))


def _short_circuit(scope: Scope) -> Expression:
    left, right = condition(scope), condition(scope)
    if scope.dice.chance(0.5):
        return Expression(f"int({left.text} && {right.text})", lambda run: left.evaluate(run) and right.evaluate(run))
    return Expression(f"int({left.text} || {right.text})", lambda run: left.evaluate(run) or right.evaluate(run))


def _comma(scope: Scope) -> Expression:
    left, right = temporary(scope), scope.expression()

    def evaluate(run: Run) -> int:
        left.evaluate(run)
        return right.evaluate(run)

    return Expression(f"({left.text}, {right.text})", evaluate)


def _throw(scope: Scope) -> Expression:
    test, thrown, other = condition(scope), scope.expression(), scope.pure()

    def evaluate(run: Run) -> int:
        if test.evaluate(run):
            raise Thrown(thrown.evaluate(run))
        return other.evaluate(run)

    return Expression(f"({test.text} ? throw {thrown.text} : +{other.text})", evaluate)


RULES: tuple[Rule[Expression], ...] = (
    *(Rule(partial(_ordered, form), features, 1) for form, features in ORDERED.items()),
    *(Rule(partial(_unordered, form), features) for form, features in UNORDERED.items()),
    # GCC 12 crashes on this one inside the operand of a co_await.
    Rule(
        partial(_ordered, "consume_three(new Counted[3]{$, $, $})"),
        (Feature.NEW,),
        1,
        lambda scope: scope.operand_depth == 1,
    ),
    Rule(_member_call, (Feature.TEMPORARIES,), 4),
    Rule(_comma, (Feature.TEMPORARIES,), 1),
    Rule(_choice, (Feature.CONDITIONALS,), 4),
    Rule(_short_circuit, (Feature.CONDITIONALS,)),
    Rule(_throw, (Feature.EXCEPTIONS,), 1),
)
