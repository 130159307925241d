"""Statements on SSA values: those that a splitter may recompute after a suspend, and those that it must spill."""

from triage.generate.body import Body, Statement
from triage.generate.features import Feature
from triage.generate.values import I32, VALUE_TYPES, Value


def _keep(body: Body, number: str) -> None:
    wrapping = body.value_type()
    body.add(Value(body.apply(wrapping.pack, number), wrapping))


def compute(body: Body) -> None:
    """A short chain without side effects."""
    number = body.number()
    for _ in range(body.dice.between(1, 2)):
        operand = body.number() if body.dice.chance(0.4) else str(body.dice.between(1, 49) * 2 + 1)
        number = body.define("v", f"{body.dice.pick(('add', 'sub', 'mul', 'xor'))} i32 {number}, {operand}")
    _keep(body, number)


def choose(body: Body) -> None:
    first = body.dice.pick(body.visible(Value))
    second = body.dice.pick([value for value in body.visible(Value) if value.wrapping == first.wrapping])
    type = first.wrapping.type
    name = body.define("v", f"select i1 {body.condition()}, {type} {first.name}, {type} {second.name}")
    body.add(Value(name, first.wrapping))


def draw(body: Body) -> None:
    """A call that gives another result each time, so that repeating it shows."""
    _keep(body, body.define("v", f"call i32 @draw(i32 {body.number()})"))


def show(body: Body) -> None:
    body.show(body.number())


def show_on_leaving(body: Body) -> None:
    value = body.dice.pick(body.visible(Value))
    body.push_cleanup(lambda: body.show(body.number(value)))


def _of_type(feature: Feature) -> Statement:
    def write(body: Body) -> None:
        wrapping = body.dice.pick(VALUE_TYPES[feature])
        name = body.apply(wrapping.pack, body.number())
        if body.dice.chance(0.6):
            # Through memory, or else the packing would be recomputed and only an i32 spilled.
            slot = body.function.alloca("box", wrapping.type)
            body.emit(f"store {wrapping.type} {name}, ptr {slot}")
            name = body.define("v", f"load {wrapping.type}, ptr {slot}")
        body.add(Value(name, wrapping))

    return Statement(write, 4, feature)


def parameters(body: Body) -> list[tuple[str, str]]:
    """Brings the coroutine's value parameters into scope. Gives each as declared, and as the driver passes it."""
    body.add(Value("%n"))
    wrapping = body.value_type()
    body.add(Value("%m", wrapping))
    passed = body.dice.between(1, 99) if wrapping == I32 else "zeroinitializer"
    return [("i32 %n", "i32 %n"), (f"{wrapping.type} %m", f"{wrapping.type} {passed}")]


STATEMENTS = (
    Statement(compute, 3),
    Statement(choose, 1, fits=lambda body: len(body.visible(Value)) > 3),
    Statement(draw, 3),
    Statement(show, 2),
    Statement(show_on_leaving, 3, Feature.CLEANUPS),
    *(_of_type(feature) for feature in VALUE_TYPES),
)
