"""Coroutines: their definitions, the life of a frame, and awaiting one from another."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from textwrap import indent
from typing import NamedTuple

from triage.generate.cpp.control import co_return
from triage.generate.cpp.declarations import show
from triage.generate.cpp.features import Feature
from triage.generate.cpp.run import Returned, Run, Thrown
from triage.generate.cpp.tree import Expression, Rule, Scope, Statement, braced, sequence

# None of these prints, since the order in which parameters are copied and destroyed is open.
PARAMETERS = (
    ("Counted", Feature.PARAMETERS),
    ("Large", Feature.PARAMETERS),
    ("Small", Feature.PARAMETERS),
    ("Ticket", Feature.TRIVIAL_ABI),
    ("Wide", Feature.OVER_ALIGNED),
)
MOST_COROUTINES = 4
REFUSAL = 98


class Outcome(NamedTuple):
    value: int
    has_failed: bool

    def get(self) -> int:
        if self.has_failed:
            raise Thrown(self.value)
        return self.value


class Call(NamedTuple):
    """A call of a coroutine. `complete` runs it to its end, and leaves its frame to the given owner."""

    text: str
    complete: Callable[[Run, ExitStack], Outcome]


def root_call(scope: Scope) -> Call:
    """Defines the coroutine that the driver calls."""
    return _global_call(scope, scope.literal(), is_root=True)


def _global_call(caller: Scope, argument: Expression, is_root: bool = False) -> Call:
    scope = Scope(caller.plan, call_depth=caller.call_depth + 1)
    name = scope.name("work")
    first_type = "int"
    if scope.takes(Feature.LAMBDAS, 0.5):
        form, callee = "auto {name} = []({parameters}) -> Task {body};", name
        first_type = "auto" if scope.takes(Feature.TEMPLATES, 0.7) else "int"
    elif scope.takes(Feature.TEMPLATES, 0.8):
        form, callee, first_type = "template <class Number>\n{linkage} Task {name}({parameters}) {body}", name, "Number"
    elif scope.takes(Feature.PARAMETERS, 0.3):
        form, callee = "struct {{\n  Task call({parameters}) {member_body}\n}} {name};", f"{name}.call"
    else:
        form, callee = "{linkage} Task {name}({parameters}) {body}", name

    scope = replace(scope, is_in_template=first_type != "int")
    parameters, body, call = _coroutine(scope, callee, first_type, argument, is_root)
    linkage = "static inline" if scope.takes(Feature.INLINING, 1) else scope.dice.pick(["static", "[[gnu::noinline]]"])
    member_body = indent(body, "  ").lstrip()
    definition = form.format(name=name, linkage=linkage, parameters=parameters, body=body, member_body=member_body)
    scope.plan.definitions.append(definition)
    return call


def _coroutine(
    scope: Scope, callee: str, first_type: str, argument: Expression, is_root: bool
) -> tuple[str, str, Call]:
    """The text of a new coroutine's parameters and of its body, and a call of it."""
    first = scope.name("input")
    scope.declare(first)
    parameters, arguments, values = [f"{first_type} {first}"], [argument.text], {first: argument}
    for kind, feature in PARAMETERS:
        if scope.takes(feature, 0.5):
            name, value = scope.name("given"), scope.literal()
            scope.declare(name, "{}.get()")
            parameters.append(f"{kind} {name}")
            arguments.append(f"{kind}{{{value.text}}}")
            values[name] = value

    statements = scope.statements(6 if is_root else 2)
    survivors = [show(value) for value in scope.dice.sample(scope.values, 2)]
    body = braced(sequence([statements, *survivors, co_return(scope)]))

    def complete(run: Run, owner: ExitStack) -> Outcome:
        for name, value in values.items():
            run.variables[name] = value.evaluate(run)
        return _live(run, scope.plan.traits, body, owner, is_root)

    return ", ".join(parameters), body.text, Call(f"{callee}({', '.join(arguments)})", complete)


def _live(run: Run, traits: frozenset[str], body: Statement, owner: ExitStack, is_root: bool) -> Outcome:
    """The life of a frame, as `Task` in runtime.hpp arranges it."""
    kind = "Loud" if Feature.PROMISE_OBJECTS in traits else "Counted"
    resumes_at_start = run.resumes
    with ExitStack() as frame:
        run.make(kind, 100, frame)
        if run.refuses_start:
            run.refuses_start = False
            raise Thrown(REFUSAL)
        try:
            with run.full_expression():
                run.make(kind, 101, run.temporaries)
                if Feature.EAGER not in traits and (is_root or "start-parks" in traits):
                    run.park()
                if Feature.PROMISE_OBJECTS in traits:
                    run.await_resume(0)
            body.execute(run)
            raise AssertionError("a body ends in co_return")
        except Returned as returned:
            outcome = Outcome(returned.value, False)
        except Thrown as thrown:
            outcome = Outcome(thrown.value, True)

        if outcome.has_failed and is_root and Feature.RETHROW in traits:
            run.say("escaped", outcome.value)
        else:
            run.make(kind, 102, frame)
        if Feature.DETACHED not in traits:
            owner.push(frame.pop_all())

    # An eager child that never parked is done before its parent awaits it.
    has_waiter = not is_root and (Feature.EAGER not in traits or run.resumes > resumes_at_start)
    if has_waiter and "end-parks" in traits:
        run.park()
    return outcome


def _refusing(argument: Expression) -> Expression:
    """An argument that, if odd, makes the promise throw before the coroutine has started."""

    def evaluate(run: Run) -> int:
        value = argument.evaluate(run)
        run.refuses_start = value % 2 == 1
        return value

    return Expression(f"refuse_if_odd({argument.text})", evaluate)


def _awaited_temporary(scope: Scope) -> Expression:
    argument = scope.expression()
    call = _global_call(scope, _refusing(argument) if scope.takes(Feature.FAILED_START, 0.8) else argument)
    return Expression(f"co_await {call.text}", lambda run: call.complete(run, run.temporaries).get())


def _awaited_local(scope: Scope, call: Call) -> Statement:
    name = scope.name("task")
    awaited = Expression(f"co_await {name}", lambda run: call.complete(run, run.locals).get())
    shown = show(awaited)
    return Statement(f"Task {name} = {call.text};\n{shown.text}", shown.execute)


def _local_lambda(scope: Scope) -> Statement:
    """The closure outlives the frame, and the coroutine reads its parent's locals through it."""
    inner = Scope(
        scope.plan, [*scope.values], block_depth=1, call_depth=scope.call_depth + 1, is_in_template=scope.is_in_template
    )
    name = scope.name("work")
    parameters, body, call = _coroutine(inner, name, "int", scope.pure(), is_root=False)
    awaited = _awaited_local(scope, call)
    return Statement(f"auto {name} = [&]({parameters}) -> Task {body};\n{awaited.text}", awaited.execute)


def _may_call(scope: Scope) -> bool:
    return not scope.is_quiet and scope.call_depth < 3 and scope.plan.names["work"] < MOST_COROUTINES


EXPRESSIONS = (Rule(_awaited_temporary, (Feature.NESTED,), 4, _may_call),)
STATEMENTS: tuple[Rule[Statement], ...] = (
    Rule(lambda scope: _awaited_local(scope, _global_call(scope, scope.pure())), (Feature.NESTED,), 1, _may_call),
    Rule(_local_lambda, (Feature.NESTED, Feature.LAMBDAS), 3, _may_call),
)
