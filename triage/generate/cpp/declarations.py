"""Statements that declare, assign and print locals."""

from contextlib import ExitStack
from functools import partial

from triage.generate.cpp.awaits import park
from triage.generate.cpp.features import Feature
from triage.generate.cpp.run import Run
from triage.generate.cpp.tree import Expression, Rule, Scope, Statement, filled, sequence

# A declaration of `@`, the kind of the objects that it makes from its operands, and how to read the last of them.
OBJECTS = (
    ("Loud @{$};", "Loud", "{}.get()", ()),
    ("const Loud &@ = Loud{$};", "Loud", "{}.get()", (Feature.TEMPORARIES,)),
    ("Ticket @{$};", "Ticket", "{}.get()", (Feature.TRIVIAL_ABI,)),
    ("Wide @{$};", "Wide", "{}.get()", (Feature.OVER_ALIGNED,)),
    ("Large @{$};", "Large", "{}.get()", (Feature.ADDRESSES,)),
    ("Pair<Loud> @{$, $};", "Loud", "{}.second.get()", (Feature.INITIALISERS,)),
    ("Pair<Loud> @{.first = $, .second = $};", "Loud", "{}.second.get()", (Feature.INITIALISERS,)),
    ("Pair<const Loud &> @{Loud{$}, Loud{$}};", "Loud", "{}.second.get()", (Feature.INITIALISERS,)),
    ("const Loud &@ = Pair<Loud>{$, $}.second;", "Loud", "{}.get()", (Feature.INITIALISERS,)),
    ("Loud @[] = {$, $, $};", "Loud", "{}[2].get()", (Feature.INITIALISERS,)),
    ("Loud @[2][2] = {{$, $}, {$, $}};", "Loud", "{}[1][1].get()", (Feature.INITIALISERS,)),
    ("List<Loud> @{$, $};", "Loud", "{}.begin()[1].get()", (Feature.INITIALISERS,)),
)


def show(value: Expression) -> Statement:
    def execute(run: Run) -> None:
        with run.full_expression():
            run.say("value", value.evaluate(run))

    return Statement(f"show({value.text});", execute)


def _store(name: str, text: str, value: Expression) -> Statement:
    def execute(run: Run) -> None:
        run.variables[name] = value.evaluate_fully(run)

    return Statement(text, execute)


def _variable(scope: Scope) -> Statement:
    name, value = scope.name("number"), scope.expression()
    scope.declare(name)
    scope.variables.append(name)
    return _store(name, f"int {name} = {value.text};", value)


def _assignment(scope: Scope) -> Statement:
    name, value = scope.dice.pick(scope.variables), scope.expression()
    total = Expression(name, lambda run: value.evaluate(run) + run.variables[name])
    return _store(name, f"{name} += {value.text};", total)


def _object(form: str, kind: str, reading: str, scope: Scope) -> Statement:
    # When an initialiser is left half way, it is open whether its elements or its temporaries die first.
    count = form.count("$")
    operands = [(scope.quiet() if count > 1 else scope).expression() for _ in range(count)]
    name = scope.name("object")
    scope.declare(name, reading)

    def construct(run: Run) -> int:
        with ExitStack() as elements:
            values = [run.make(kind, operand.evaluate(run), elements) for operand in operands]
            run.locals.push(elements.pop_all())
        return values[-1]

    return _store(name, filled(form.replace("@", name), operands), Expression(name, construct))


def _same_address(left: str, right: str) -> Statement:
    return Statement(f"same({left}, {right});", lambda run: run.say("same address"))


def _address(scope: Scope) -> Statement:
    """An address is kept across other statements as a pointer or a number, and must still be that of its local."""
    name, kept, value = scope.name("cells"), scope.name("place"), scope.pure()
    index = scope.dice.between(0, 3)
    element = f"{name}[{index}]"
    alignment = "alignas(64) " if scope.takes(Feature.OVER_ALIGNED, 0.5) else ""
    keeping, pointer = scope.dice.pick(
        [
            (f"int *{kept} = &{element};", kept),
            (f"int *{kept} = opaque(&{element});", kept),
            (f"auto {kept} = reinterpret_cast<__UINTPTR_TYPE__>(&{element});", f"reinterpret_cast<int *>({kept})"),
        ]
    )
    start = _store(name, f"{alignment}int {name}[4] = {{}};\n{keeping}\n*{pointer} = {value.text};", value)
    between = scope.statements(2) if scope.plan.budget > 0 else show(park(scope))
    read = Expression(element, lambda run: run.variables[name])
    return sequence([start, between, _same_address(pointer, f"&{element}"), show(read)])


def _thread_local(scope: Scope) -> Statement:
    check = sequence([show(Expression("turn", lambda run: run.resumes)), _same_address("&turn", "address_of_turn()")])
    return sequence([check, show(scope.expression()), check])


RULES: tuple[Rule[Statement], ...] = (
    Rule(lambda scope: show(scope.expression()), weight=4),
    Rule(_variable),
    Rule(_assignment, fits=lambda scope: bool(scope.variables)),
    *(Rule(partial(_object, form, kind, read), needs, 1 if needs else 3) for form, kind, read, needs in OBJECTS),
    Rule(_address, (Feature.ADDRESSES,), 4),
    Rule(_thread_local, (Feature.THREAD_LOCALS,), 4),
)
