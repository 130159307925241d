"""The parts of a coroutine and its driver that are the same under every ABI."""

from collections.abc import Callable

from triage.generate import allocas, arithmetic
from triage.generate.body import Body
from triage.generate.features import Feature

NEED_LOCALS = frozenset({Feature.ESCAPES, Feature.ALIASES, Feature.HIDDEN_ADDRESSES, Feature.ALIGNMENTS})


def parameters(body: Body) -> tuple[str, str]:
    """Brings the parameters into scope. Gives their list as declared, and as the driver passes it."""
    pairs = arithmetic.parameters(body) + allocas.byval_parameter(body)
    return ", ".join(declared for declared, _ in pairs), ", ".join(passed for _, passed in pairs)


def _declare_locals(body: Body) -> None:
    for _ in range(body.dice.between(1, 2) if body.features & NEED_LOCALS else body.dice.between(0, 1)):
        allocas.declare(body)


def before_begin(body: Body) -> None:
    if body.wants(Feature.BEFORE_BEGIN):
        _declare_locals(body)
        count = body.dice.between(2, 5)
        body.budget += count // 2
        body.fill(count)


def main_part(body: Body, suspend: Callable[[Body], None] | None, once: bool = False) -> None:
    """The statements after coro.begin, around one suspend if any. Unless it is to be the only one, they add more."""
    outer = list(body.items)
    finish = body.label("finish")
    if not once:
        body.suspend = suspend
        body.exits.append(finish)
    with body.scope():
        _declare_locals(body)
        reserve = body.budget // 3
        body.budget -= reserve
        body.fill(body.dice.between(2, 6))
        body.budget += reserve
        if suspend:
            suspend(body)
        body.fill(body.budget)
        body.observe(outer)
    body.jump(finish)
    body.place(finish)
    body.suspend = None


def ways_out(body: Body) -> None:
    """Writes the cleanups that are left, and goes on at the exit that they lead to."""
    while body.cleanups:
        body.pop_cleanup()
    body.place(body.exits[0])


def in_callers_storage(body: Body, id_call: str, suspend: Callable[[Body], None], once: bool = False) -> None:
    """All up to coro.end, under an ABI whose coroutines do not allocate their frames themselves."""
    body.exits.append(body.label("leave"))
    id = body.define("id", id_call)
    before_begin(body)
    body.handle = body.define("handle", f"call ptr @llvm.coro.begin(token {id}, ptr null)")
    main_part(body, suspend, once)
    body.jump(body.destroy_target())
    ways_out(body)


def while_suspended(body: Body) -> str:
    """What the driver does at each suspend: it overwrites the dead stack, and uses the published cell."""
    visit = "\n  call void @visit_published()" if Feature.ESCAPES in body.plan.used else ""
    return "  call void @scrub_stack()" + visit
