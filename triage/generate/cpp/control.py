"""Branches, loops, handlers and the ways out of them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from triage.generate.cpp.declarations import show
from triage.generate.cpp.expressions import condition
from triage.generate.cpp.features import Feature
from triage.generate.cpp.run import Break, Continue, Returned, Run, Thrown
from triage.generate.cpp.tree import Expression, Rule, Scope, Statement, braced, filled


def co_return(scope: Scope) -> Statement:
    value = Expression("", lambda run: 0) if "void" in scope.plan.traits else scope.expression()

    def execute(run: Run) -> None:
        raise Returned(value.evaluate_fully(run))

    return Statement(f"co_return {value.text}".rstrip() + ";", execute)


def _guarded(test: Expression, then: Statement) -> Statement:
    def execute(run: Run) -> None:
        if test.evaluate_fully(run):
            then.execute(run)

    return Statement(f"if ({test.text}) {then.text}", execute)


def _jump(scope: Scope) -> Statement:
    word, jump = scope.dice.pick([("break", Break), ("continue", Continue)])

    def execute(run: Run) -> None:
        raise jump

    return _guarded(condition(scope), Statement(f"{word};", execute))


def _if(scope: Scope) -> Statement:
    test, then, otherwise = condition(scope), scope.block(), scope.block()

    def execute(run: Run) -> None:
        (then if test.evaluate_fully(run) else otherwise).execute(run)

    return Statement(f"if ({test.text}) {then.text} else {otherwise.text}", execute)


def _switch(scope: Scope) -> Statement:
    """Each case falls through to the next."""
    value = scope.expression()
    cases = [replace(scope, is_in_loop=False).block() for _ in range(2)]

    def execute(run: Run) -> None:
        for case in cases[value.evaluate_fully(run) % 3 :]:
            case.execute(run)

    labelled = "".join(f"case {number}: {case.text}\n" for number, case in enumerate(cases))
    return Statement(f"switch ({value.text} % 3) {{\n{labelled}}}", execute)


def _loop_body(scope: Scope, name: str, reading: str) -> Statement:
    inner = replace(scope.inner(), is_in_loop=True)
    inner.declare(name, reading)
    return braced(inner.statements(3))


def _repeat(run: Run, name: str, values: Iterable[int], body: Statement) -> None:
    with suppress(Break):
        for run.variables[name] in values:
            with suppress(Continue):
                body.execute(run)


def _counted_loop(scope: Scope) -> Statement:
    name, count = scope.name("index"), scope.dice.between(2, 3)
    stride = scope.expression() if scope.dice.chance(0.3) else None
    body = _loop_body(scope, name, "{}")

    def indices(run: Run) -> Iterable[int]:
        index = 0
        while index < count:
            yield index
            index += 1 + (stride.evaluate_fully(run) % 2 if stride else 0)

    step = f"{name} += 1 + {stride.text} % 2" if stride else f"++{name}"
    text = f"for (int {name} = 0; {name} < opaque({count}); {step}) {body.text}"
    return Statement(text, lambda run: _repeat(run, name, indices(run), body))


def _range_loop(scope: Scope) -> Statement:
    # C++23 keeps the range's temporaries alive for longer than C++20 does.
    name, items = scope.name("item"), [scope.quiet().expression() for _ in range(2)]
    body = _loop_body(scope, name, "{}.get()")

    def execute(run: Run) -> None:
        with run.block():
            _repeat(run, name, [run.make("Loud", item.evaluate_fully(run), run.locals) for item in items], body)

    elements = filled("List<Loud>{$, $}", items)
    return Statement(f"for (const Loud &{name} : {elements}) {body.text}", execute)


def _try(scope: Scope) -> Statement:
    name, body = scope.name("error"), scope.block()
    handler = braced(show(Expression(name, lambda run: run.variables[name])))

    def execute(run: Run) -> None:
        try:
            body.execute(run)
        except Thrown as thrown:
            run.variables[name] = thrown.value
            handler.execute(run)

    return Statement(f"try {body.text} catch (int {name}) {handler.text}", execute)


def _has_room(scope: Scope) -> bool:
    return scope.block_depth < 2 and scope.plan.budget > 0


RULES: tuple[Rule[Statement], ...] = (
    Rule(Scope.block, weight=1, fits=_has_room),
    Rule(_if, (Feature.BRANCHES,), 3, _has_room),
    Rule(_switch, (Feature.BRANCHES,), 1, _has_room),
    Rule(lambda scope: _guarded(condition(scope), co_return(scope)), (Feature.BRANCHES,), 1),
    Rule(_counted_loop, (Feature.LOOPS,), 5, _has_room),
    Rule(_range_loop, (Feature.LOOPS,), 2, _has_room),
    Rule(_jump, (Feature.LOOPS,), 2, lambda scope: scope.is_in_loop),
    Rule(_try, (Feature.EXCEPTIONS,), 4, _has_room),
    Rule(_try, (Feature.INTERRUPTS,), 2, _has_room),
)
