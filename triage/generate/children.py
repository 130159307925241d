"""Statements that start a second coroutine, and step it or hand control to it."""

from triage.generate import addresses
from triage.generate.abi import switch
from triage.generate.body import Body, Statement
from triage.generate.features import Feature
from triage.generate.values import NOBODY, Child, Local, Value

MOST_CHILDREN = 2


def _start(body: Body, is_awaited: bool) -> Child:
    """Starts a new child, which may borrow a cell, and destroys it at the end of the scope."""
    body.plan.children += 1
    name = f"child{body.plan.children}"
    borrowed = addresses.pointer(body) if body.visible(Local) and body.dice.chance(0.5) else None
    switch.write_child(body, name, borrows=bool(borrowed), is_awaited=is_awaited)
    arguments = f"i32 {body.number()}" + (f", ptr {borrowed.name}" if borrowed else "")
    child = body.add(Child(body.define("child", f"call ptr @{name}({arguments})")))
    destroy = f"call void @llvm.coro.destroy(ptr {child.name})"
    body.push_cleanup(lambda: body.emit(destroy), reads=borrowed.owners if borrowed else NOBODY)
    return child


def _read_promise(body: Body, child: Child) -> None:
    promise = body.define("promise", f"call ptr @llvm.coro.promise(ptr {child.name}, i32 4, i1 false)")
    body.add(Value(body.define("read", f"load i32, ptr {promise}, align 4")))


def step(body: Body) -> None:
    child = body.dice.pick(body.visible(Child))
    stepping, stepped = body.label("stepping"), body.label("stepped")
    body.branch(body.define("done", f"call i1 @llvm.coro.done(ptr {child.name})"), stepped, stepping)
    body.place(stepping)
    body.emit(f"call void @llvm.coro.resume(ptr {child.name}) nounwind")
    body.jump(stepped)
    body.place(stepped)
    _read_promise(body, child)


def start_generator(body: Body) -> None:
    _start(body, is_awaited=False)
    step(body)


def await_child(body: Body) -> None:
    """Transfers to a child, whose final suspend transfers back."""
    with body.scope():
        child = _start(body, is_awaited=True)
        body.emit(f"store ptr {body.handle}, ptr @child{body.plan.children}.parent, align 8")
        switch.transfer(body, child.name)
        _read_promise(body, child)


def _may_start(body: Body) -> bool:
    return bool(body.handle) and body.plan.children < MOST_CHILDREN and body.budget >= 3 * body.plan.children


STATEMENTS = (
    Statement(start_generator, 2, Feature.NESTED, _may_start),
    Statement(step, 4, Feature.NESTED, lambda body: body.visible(Child)),
    Statement(await_child, 3, Feature.SYMMETRIC_TRANSFER, lambda body: body.suspend and _may_start(body)),
)
