"""Statements that make locals, and start and end their lifetimes."""

from triage.generate.body import Body, Statement
from triage.generate.features import Feature
from triage.generate.values import CELL, COUNTED, PACKED, RECORD, ROW, Layout, Local, Value

ODD_ALIGNMENTS = (1, 2, 16, 32, 64)


def alignment(body: Body, layout: Layout) -> int:
    return body.dice.pick(ODD_ALIGNMENTS) if body.wants(Feature.ALIGNMENTS, 0.7) else layout.align


def initialise(body: Body, local: Local) -> None:
    if local.layout is not CELL:
        filler = f"i8 {body.dice.between(1, 80)}, i64 {local.layout.size}"
        body.emit(f"call void @llvm.memset.p0.i64(ptr align {local.align} {local.name}, {filler}, i1 false)")
    if local.layout is CELL or body.dice.chance(0.5):
        cell = body.cell(local)
        body.emit(f"store i32 {body.number()}, ptr {cell.name}, align {cell.align}")


def _mark(body: Body, event: str, local: Local) -> None:
    body.emit(f"call void @llvm.lifetime.{event}.p0(ptr {local.name})")


def declare(body: Body, layout: Layout | None = None, has_markers: bool = False) -> None:
    if layout is None:
        layout = body.dice.pick((RECORD, PACKED) if body.wants(Feature.AGGREGATES, 0.5) else (CELL, CELL, ROW))
    align = alignment(body, layout)
    count = ", i32 4" if layout is COUNTED else ""
    name = body.function.alloca("local", f"{layout.type}{count}, align {align}")
    local = body.add(Local(name, layout, align, has_markers or body.wants(Feature.LIFETIMES, 0.7)))
    if local.has_markers:
        _mark(body, "start", local)
        # Optimisation can leave a lifetime without its end.
        if body.dice.chance(0.85):
            body.push_cleanup(lambda: _mark(body, "end", local))
    initialise(body, local)
    if local.has_markers and body.dice.chance(0.2):
        restart(body, local)


def _restartable(body: Body) -> list[Local]:
    return [local for local in body.visible(Local) if local.has_markers]


def restart(body: Body, local: Local | None = None) -> None:
    """One slot serves a second variable, as after unrolling. Inside a loop, the lifetime crosses the back edge."""
    local = local or body.dice.pick(_restartable(body))
    _mark(body, "end", local)
    is_needed = any(local.name in cleanup.reads for cleanup in body.cleanups)
    if body.suspend and not is_needed and body.dice.chance(0.3):
        body.suspend(body)
    _mark(body, "start", local)
    initialise(body, local)


def show_misalignment(body: Body) -> None:
    """Prints the low bits of an address, which are zero wherever the object is."""
    local = body.dice.pick(body.visible(Local))
    bits = body.define("bits", f"ptrtoint ptr {local.name} to i32")
    body.show(body.define("low", f"and i32 {bits}, {local.align - 1}"))


def scratch(body: Body) -> None:
    """A buffer of run-time size that is gone again before the next suspend."""
    last = body.define("last", f"and i32 {body.number()}, 3")
    count = body.define("count", f"add i32 {last}, 1")
    stack = body.define("stack", "call ptr @llvm.stacksave.p0()")
    buffer = body.define("scratch", f"alloca i32, i32 {count}, align 4")
    cell = body.define("cell", f"getelementptr inbounds i32, ptr {buffer}, i32 {last}")
    body.emit(f"store i32 {body.number()}, ptr {cell}, align 4")
    if body.dice.chance(0.3):
        body.emit(f"call void @bump(ptr {cell})")
    body.add(Value(body.define("read", f"load i32, ptr {cell}, align 4")))
    body.emit(f"call void @llvm.stackrestore.p0(ptr {stack})")


def declare_late(body: Body) -> None:
    """An alloca of fixed size outside the entry block. It runs once at most, so one frame slot can hold it."""
    align = alignment(body, CELL)
    initialise(body, body.add(Local(body.define("late", f"alloca i32, align {align}"), CELL, align)))


def declare_coro_alloca(body: Body) -> None:
    """The run-time sized local that may live across a suspend."""
    extra = body.define("extra", f"and i32 {body.number()}, 12")
    size = body.define("bytes", f"add i32 {extra}, {ROW.size}")
    token = body.define("token", f"call token @llvm.coro.alloca.alloc.i32(i32 {size}, i32 {ROW.align})")
    name = body.define("local", f"call ptr @llvm.coro.alloca.get(token {token})")
    body.push_cleanup(lambda: body.emit(f"call void @llvm.coro.alloca.free(token {token})"))
    initialise(body, body.add(Local(name, ROW, ROW.align)))


def byval_parameter(body: Body) -> list[tuple[str, str]]:
    """Perhaps brings a byval parameter into scope. Gives it as declared, and as the driver passes it."""
    if not body.wants(Feature.BYVAL):
        return []
    layout = body.dice.pick((ROW, RECORD, PACKED))
    align = max(layout.align, alignment(body, layout))
    body.add(Local("%copy", layout, align))
    attributes = f"ptr byval({layout.type}) align {align}"
    return [(f"{attributes} %copy", f"{attributes} @original")]


def nested_scope(body: Body) -> None:
    with body.scope():
        declare(body, has_markers=True)
        body.fill(body.dice.between(1, 3))


STATEMENTS = (
    Statement(declare, 3, fits=lambda body: len(body.visible(Local)) < 4),
    Statement(lambda body: declare(body, COUNTED), 2, Feature.ARRAY_ALLOCAS),
    Statement(nested_scope, 3, Feature.LIFETIMES, nests=True),
    Statement(restart, 3, Feature.LIFETIMES, _restartable),
    Statement(show_misalignment, 3, Feature.ALIGNMENTS, lambda body: body.visible(Local)),
    Statement(scratch, 1, Feature.DYNAMIC_ALLOCAS, lambda body: body.handle),
    Statement(declare_late, 1, Feature.DYNAMIC_ALLOCAS, lambda body: body.handle and not body.in_loop),
    Statement(declare_coro_alloca, 3, Feature.DYNAMIC_ALLOCAS, lambda body: body.handle and body.has_coro_alloca),
)
