"""Statements that read and write locals, and pass their addresses around.

Before coro.begin, an address goes only where a splitter can follow it. A function or a global that kept it would
still point into the ramp's stack, and no splitter could put that right.
"""

from triage.generate.body import Body, Statement
from triage.generate.features import Feature
from triage.generate.values import COUNTED, DISGUISES, ROW, Address, Holder, Local, Value


def _sources(body: Body) -> list[Local | Address | Holder]:
    return [item for item in body.items if isinstance(item, Local | Address | Holder)]


def pointer(body: Body) -> Address:
    """A plain pointer to some cell, reached by any of the routes in scope. Newer routes are likelier."""
    sources = _sources(body)
    source = body.dice.pick(sources + sources[-2:])
    if isinstance(source, Local):
        return body.cell(source)
    if isinstance(source, Holder):
        return Address(body.define("held", f"load ptr, ptr {source.name}, align 8"), source.owners)
    return Address(body.apply(source.wrapping.unpack, source.name), source.owners, source.align)


def read(body: Body) -> None:
    body.add(Value(body.load(pointer(body))))


def write(body: Body) -> None:
    target = pointer(body)
    body.emit(f"store i32 {body.number()}, ptr {target.name}, align {target.align}")


def copy(body: Body) -> None:
    target, source = pointer(body), pointer(body)
    body.emit(f"call void @llvm.memmove.p0.p0.i64(ptr {target.name}, ptr {source.name}, i64 4, i1 false)")


def read_on_leaving(body: Body) -> None:
    source = pointer(body)
    body.push_cleanup(lambda: body.show(body.load(source)), reads=source.owners)


def name_cell(body: Body) -> None:
    local = body.dice.pick(body.visible(Local))
    if local.layout in (ROW, COUNTED) and body.dice.chance(0.4):
        index = body.define("index", f"and i32 {body.number()}, 3")
        name = body.define("cell", f"getelementptr inbounds i32, ptr {local.name}, i32 {index}")
        body.add(Address(name, local.owners, min(local.align, 4)))
    else:
        body.add(body.cell(local, index=-1))


def select(body: Body) -> None:
    first, second = pointer(body), pointer(body)
    name = body.define("either", f"select i1 {body.condition()}, ptr {first.name}, ptr {second.name}")
    body.add(Address(name, first.owners | second.owners, min(first.align, second.align)))


def compare(body: Body) -> None:
    first, second = pointer(body), pointer(body)
    same = body.define("same", f"icmp eq ptr {first.name}, {second.name}")
    body.add(Value(body.define("v", f"zext i1 {same} to i32")))


def disguise(body: Body) -> None:
    plain, wrapping = pointer(body), body.dice.pick(DISGUISES)
    body.add(Address(body.apply(wrapping.pack, plain.name), plain.owners, plain.align, wrapping))


def hold(body: Body) -> None:
    """Stores an address in another local: one that may already hold an address of the same objects, or a new one."""
    plain = pointer(body)
    holders = [holder for holder in body.visible(Holder) if plain.owners <= holder.owners]
    if holders and body.dice.chance(0.6):
        holder = body.dice.pick(holders)
    else:
        owners = plain.owners | body.dice.pick(_sources(body)).owners
        holder = body.add(Holder(body.function.alloca("holder", "ptr, align 8"), owners))
    body.emit(f"store ptr {plain.name}, ptr {holder.name}, align 8")


def lend(body: Body) -> None:
    body.emit(f"call void @bump(ptr {pointer(body).name})")


def pass_through(body: Body) -> None:
    plain = pointer(body)
    body.add(Address(body.define("back", f"call ptr @identity(ptr {plain.name})"), plain.owners, plain.align))


def publish(body: Body) -> None:
    """Until the end of the scope, the driver reads and writes this cell at every suspend."""
    plain = pointer(body)
    body.emit(f"store ptr {plain.name}, ptr @published, align 8")
    body.push_cleanup(lambda: body.emit("store ptr null, ptr @published, align 8"), reads=plain.owners)


def _has_frame(body: Body) -> bool:
    return bool(body.handle and _sources(body))


STATEMENTS = (
    Statement(read, 3, fits=_sources),
    Statement(write, 4, fits=_sources),
    Statement(copy, 1, Feature.ALIASES, _sources),
    Statement(read_on_leaving, 3, Feature.CLEANUPS, _sources),
    Statement(name_cell, 3, Feature.ALIASES, lambda body: body.visible(Local)),
    Statement(select, 3, Feature.ALIASES, lambda body: len(_sources(body)) > 1),
    Statement(compare, 1, Feature.ALIASES, lambda body: body.visible(Address)),
    Statement(disguise, 3, Feature.HIDDEN_ADDRESSES, _sources),
    Statement(hold, 3, Feature.HIDDEN_ADDRESSES, _sources),
    Statement(lend, 2, Feature.ESCAPES, _sources),
    Statement(pass_through, 2, Feature.ESCAPES, _has_frame),
    Statement(publish, 3, Feature.ESCAPES, _has_frame),
)
