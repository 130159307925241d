"""`co_await` on each awaiter of runtime.hpp, and `co_yield`."""

from collections.abc import Callable
from functools import partial

from triage.generate.cpp.expressions import temporary
from triage.generate.cpp.features import Feature
from triage.generate.cpp.run import Run, Thrown
from triage.generate.cpp.tree import Expression, Rule, Scope

# What an awaiter does up to its await_resume, and the value that it then holds.
Suspension = Callable[[Run, int], int]


def _parks(run: Run, value: int) -> int:
    run.park()
    return value


def _parks_if_odd(run: Run, value: int) -> int:
    return _parks(run, value) if value % 2 else value


def _counts_and_goes_on(run: Run, value: int) -> int:
    return value + 1


def _throws_if_odd(run: Run, value: int) -> int:
    if value % 2:
        raise Thrown(value)
    return _parks(run, value)


def _quits_if_odd(run: Run, value: int) -> int:
    if value % 2:
        run.cancel()
    return _parks(run, value)


AWAITERS: tuple[tuple[str, Suspension, tuple[Feature, ...], int], ...] = (
    ("Park", _parks, (), 7),
    ("ReadyIfEven", _parks_if_odd, (Feature.AWAITERS,), 2),
    ("ParkIfOdd", _parks_if_odd, (Feature.AWAITERS,), 2),
    ("MemberOperator", _parks, (Feature.AWAITERS,), 1),
    ("FreeOperator", _parks, (Feature.AWAITERS,), 1),
    ("TransferIfEven", _parks_if_odd, (Feature.SYMMETRIC_TRANSFER,), 3),
    ("ResumeNow", _counts_and_goes_on, (Feature.HAND_OVER,), 1),
    ("ResumeNowOrDecline", _counts_and_goes_on, (Feature.HAND_OVER,), 2),
    ("ResumeNowAndTransfer", _counts_and_goes_on, (Feature.HAND_OVER,), 1),
    ("ThrowInReady", _throws_if_odd, (Feature.EXCEPTIONS,), 1),
    ("ThrowInSuspend", _throws_if_odd, (Feature.EXCEPTIONS,), 1),
    ("ThrowInTransfer", _throws_if_odd, (Feature.EXCEPTIONS, Feature.SYMMETRIC_TRANSFER), 1),
    ("Quit", _quits_if_odd, (Feature.SELF_DESTROY,), 1),
    ("QuitWithBool", _quits_if_odd, (Feature.SELF_DESTROY,), 1),
    ("QuitAndTransfer", _quits_if_odd, (Feature.SELF_DESTROY,), 1),
)


def _await(awaiter: str, suspend: Suspension, scope: Scope) -> Expression:
    operand = scope.expression()
    return Expression(
        f"co_await {awaiter}{{{operand.text}}}",
        lambda run: run.await_resume(suspend(run, operand.evaluate(run))),
    )


def park(scope: Scope) -> Expression:
    return _await("Park", _parks, scope)


def _await_object(scope: Scope) -> Expression:
    kind, awaited = scope.object_kind, _await(f"Produce<{scope.object_kind}>", _parks, scope)
    return Expression(f"value_of({awaited.text})", lambda run: run.make(kind, awaited.evaluate(run), run.temporaries))


def _yield(scope: Scope) -> Expression:
    operand = temporary(scope) if scope.takes(Feature.TEMPORARIES, 0.6) else scope.expression()

    def evaluate(run: Run) -> int:
        value = operand.evaluate(run)
        run.say("yield", value)
        return run.await_resume(_parks(run, value))

    return Expression(f"(co_yield {operand.text})", evaluate)


RULES: tuple[Rule[Expression], ...] = (
    *(Rule(partial(_await, name, suspend), features, weight) for name, suspend, features, weight in AWAITERS),
    Rule(_await_object, (Feature.TEMPORARIES,)),
    # In a template, GCC 12 cannot use the value of a co_yield.
    Rule(_yield, (Feature.YIELDS,), 5, lambda scope: not scope.is_in_template),
)
