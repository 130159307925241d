"""Statements that branch, loop and suspend. Every loop is counted, so every program ends."""

from triage.generate.body import Body, Label, Statement
from triage.generate.features import Feature
from triage.generate.values import Value


def suspend(body: Body) -> None:
    assert body.suspend
    body.suspend(body)


def _arms(body: Body, arms: list[Label], merge: Label) -> None:
    for arm in arms:
        body.place(arm)
        with body.scope():
            body.fill(body.dice.between(1, 3))
        body.jump(merge)
    body.place(merge)


def branch(body: Body) -> None:
    condition = body.condition()
    then, merge = body.label("then"), body.join("merge")
    # Without an else, the edge to the merge is critical.
    otherwise = body.label("else") if body.dice.chance(0.5) else merge
    body.branch(condition, then, otherwise)
    _arms(body, [then] if otherwise is merge else [then, otherwise], merge)


def switch(body: Body) -> None:
    """Two of the cases share a target, which gives its phis the same predecessor twice."""
    selector = body.define("selector", f"and i32 {body.number()}, 3")
    first, second, merge = body.label("case"), body.label("case"), body.join("merge")
    shared = body.edge(merge)
    for phi in merge.block.phis:
        phi.incoming.append(phi.incoming[-1])
    body.emit(
        f"switch i32 {selector}, {shared} [ i32 0, {body.edge(first)} i32 1, {body.edge(second)} i32 2, {shared} ]"
    )
    _arms(body, [first, second], merge)


def computed_goto(body: Body) -> None:
    arms = [body.label("target"), body.label("target")]
    first, second = (f"ptr blockaddress(@{body.function.name}, %{arm.block.name})" for arm in arms)
    if body.dice.chance(0.3):
        table = f"@{body.function.name}.{body.function.fresh('targets')}"
        body.plan.pieces.append(f"{table} = private constant [2 x ptr] [{first}, {second}]")
        index = body.define("index", f"and i32 {body.number()}, 1")
        entry = body.define("slot", f"getelementptr inbounds [2 x ptr], ptr {table}, i32 0, i32 {index}")
        target = body.define("goto", f"load ptr, ptr {entry}, align 8")
    else:
        target = body.define("goto", f"select i1 {body.condition()}, {first}, {second}")
    if body.suspend and body.dice.chance(0.2):
        body.suspend(body)
    merge = body.join("merge")
    body.emit(f"indirectbr ptr {target}, [{', '.join(body.edge(arm) for arm in arms)}]")
    _arms(body, arms, merge)


def loop(body: Body) -> None:
    """Two or three rounds. One loop in five can also be entered in the middle, which makes it irreducible."""
    rounds = "2"
    if body.dice.chance(0.5):
        rounds = body.define("rounds", f"add i32 {body.define('bit', f'and i32 {body.number()}, 1')}, 2")
    parts = [body.join("loop", ["i32"]) for _ in range(2 if body.dice.chance(0.2) else 1)]
    after = body.join("after")
    if len(parts) == 1:
        body.jump(parts[0], "0")
    else:
        body.emit(f"br i1 {body.condition()}, {body.edge(parts[0], '0')}, {body.edge(parts[1], '0')}")

    was_in_loop, body.in_loop = body.in_loop, True
    body.exits.append(after)
    for part in parts:
        body.place(part)
        counter = part.block.phis[0].name
        body.add(Value(counter, used=True))
        with body.scope():
            body.fill(body.dice.between(2, 4))
            body.observe(part.merged)
        if part is not parts[-1]:
            body.jump(parts[-1], counter)
    body.exits.pop()
    body.in_loop = was_in_loop

    following = body.define("next", f"add i32 {counter}, 1")
    again = body.define("again", f"icmp ult i32 {following}, {rounds}")
    body.emit(f"br i1 {again}, {body.edge(parts[0], following)}, {body.edge(after)}")
    body.place(after)


def leave_early(body: Body) -> None:
    """A break or a return, with its own copy of the cleanups that it passes."""
    target = body.dice.pick(body.exits[1:])
    condition = body.condition()
    leaving, staying = body.label("leaving"), body.label("staying")
    body.branch(condition, leaving, staying)
    body.place(leaving)
    for cleanup in reversed(body.cleanups[target.depth :]):
        if cleanup.action:
            cleanup.action()
    body.jump(target)
    body.place(staying)


STATEMENTS = (
    Statement(suspend, 7, fits=lambda body: body.suspend),
    Statement(branch, 4, Feature.BRANCHES, nests=True),
    Statement(switch, 1, Feature.BRANCHES, nests=True),
    Statement(leave_early, 1, Feature.BRANCHES, lambda body: body.exits[1:]),
    Statement(computed_goto, 1, Feature.COMPUTED_GOTO, nests=True),
    Statement(loop, 4, Feature.LOOPS, nests=True),
)
