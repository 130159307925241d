"""Switched-resume coroutines, as C++ has them."""

from triage.generate import allocas
from triage.generate.abi import outline
from triage.generate.body import Body, Label
from triage.generate.features import SWITCH_ONLY, Feature
from triage.generate.values import CELL, NOBODY, Address, Local, Value

NOT_IN_CHILDREN = (SWITCH_ONLY - {Feature.AWAITERS}) | {Feature.NESTED, Feature.BYVAL}


def _suspend_point(body: Body, save: str = "none", resumed: Label | None = None, final: bool = False) -> None:
    resumed = resumed or body.label("resumed")
    result = body.define("suspend", f"call i8 @llvm.coro.suspend(token {save}, i1 {str(final).lower()})")
    cases = f"i8 0, {body.edge(resumed)} i8 1, {body.edge(body.destroy_target())}"
    body.emit(f"switch i8 {result}, {body.edge(body.exits[0])} [ {cases} ]")
    body.place(resumed)
    if final:
        body.emit("unreachable")


def _save(body: Body) -> str:
    return body.define("save", f"call token @llvm.coro.save(ptr {body.handle})")


def _awaiter(body: Body, type: str, content: str) -> str:
    """Makes an awaiter, and gives the leading arguments of coro.await.suspend."""
    awaiter = body.function.alloca("awaiter", f"{type}, align 8")
    body.emit(f"store {type} {content}, ptr {awaiter}, align 8")
    return f"ptr {awaiter}, ptr {body.handle}"


def transfer(body: Body, target: str, final: bool = False) -> None:
    arguments = _awaiter(body, "ptr", target)
    save = _save(body)
    body.emit(f"call void @llvm.coro.await.suspend.handle({arguments}, ptr @await_transfer)")
    _suspend_point(body, save, final=final)


def _await(body: Body) -> None:
    arguments = _awaiter(body, "i32", body.number())
    save = _save(body)
    if body.dice.chance(0.5):
        # Resuming from inside the awaiter is for the outermost coroutine, when no exception can come back out.
        may_reenter = body.function.name == "task" and not body.may_unwind
        wrapper = "@await_and_resume" if may_reenter and body.dice.chance(0.4) else "@await_and_show"
        body.emit(f"call void @llvm.coro.await.suspend.void({arguments}, ptr {wrapper})")
        _suspend_point(body, save)
        return
    waiting, resumed = body.label("waiting"), body.label("resumed", values=body.dice.between(0, 1))
    waits = body.define("waits", f"call i1 @llvm.coro.await.suspend.bool({arguments}, ptr @await_if_odd)")
    body.branch(waits, waiting, resumed)
    body.place(waiting)
    _suspend_point(body, save, resumed)


def _suspend(body: Body) -> None:
    if body.wants(Feature.AWAITERS, 0.7):
        _await(body)
    else:
        _suspend_point(body, _save(body) if body.dice.chance(0.3) else "none")


def _allocate(body: Body, id: str) -> str:
    def allocation() -> str:
        size = body.define("size", "call i64 @llvm.coro.size.i64()")
        if not body.features & {Feature.ALIGNMENTS, Feature.VECTORS}:
            return body.define("memory", f"call ptr @malloc(i64 {size})")
        align = body.define("align", "call i64 @llvm.coro.align.i64()")
        return body.define("memory", f"call ptr @aligned_alloc(i64 {align}, i64 {size})")

    if body.dice.chance(0.6):
        return allocation()
    heap, begin = body.label("heap"), body.label("begin", ["ptr"])
    needed = body.define("needed", f"call i1 @llvm.coro.alloc(token {id})")
    body.emit(f"br i1 {needed}, {body.edge(heap)}, {body.edge(begin, 'null')}")
    body.place(heap)
    body.jump(begin, allocation())
    body.place(begin)
    return begin.block.phis[0].name


def _begin(body: Body, promise: Local | None, handle_slot: str | None) -> None:
    """Everything up to coro.begin, and the cleanups that undo it."""
    body.exits.append(body.label("leave"))
    id = body.define(
        "id", f"call token @llvm.coro.id(i32 0, ptr {promise.name if promise else 'null'}, ptr null, ptr null)"
    )
    uses_freed = body.wants(Feature.AFTER_FREE)
    is_shared = body.wants(Feature.SHARED_CLEANUP)

    def free_frame() -> None:
        if handle_slot:
            body.emit(f"store ptr null, ptr {handle_slot}, align 8")
        frame = body.define("frame", f"call ptr @llvm.coro.free(token {id}, ptr {body.handle})")
        if uses_freed:
            size = body.define("size", "call i64 @llvm.coro.size.i64()")
            body.emit(f"call void @overwrite_and_free(ptr {frame}, i64 {size})")
        else:
            body.emit(f"call void @free(ptr {frame})")

    if uses_freed or is_shared:
        # The parameters' cleanup: it outlasts the frame, and also runs if there never was one.
        outermost = body.push_cleanup(lambda: body.show(body.number()), phis=uses_freed)
    body.push_cleanup(free_frame)

    if promise and Feature.BEFORE_BEGIN in body.features:
        allocas.initialise(body, body.add(promise))
    outline.before_begin(body)
    if is_shared:
        body.invoke(f"i32 {body.plan.exceptions.thrower}(i32 %n)", outermost.pad)
    body.handle = body.define("handle", f"call ptr @llvm.coro.begin(token {id}, ptr {_allocate(body, id)})")
    if promise and promise not in body.items:
        allocas.initialise(body, body.add(promise))
    if handle_slot:
        body.emit(f"store ptr {body.handle}, ptr {handle_slot}, align 8")


def _end(body: Body, signature: str) -> None:
    outline.ways_out(body)
    body.emit(f"call void @llvm.coro.end(ptr {body.handle}, i1 false, token none)")
    if body.dice.chance(0.2):
        body.show("%n")
    body.emit(f"ret ptr {body.handle}")
    body.plan.pieces.append(body.text(signature))


def _promise(body: Body, align: int) -> Local:
    return Local(body.function.alloca("promise", f"i32, align {align}"), CELL, align)


def write_child(parent: Body, name: str, borrows: bool, is_awaited: bool) -> None:
    """A coroutine with a promise and a final suspend, out of which no exception comes.

    An awaited one starts suspended, and ends by transferring to the handle in `@NAME.parent`.
    """
    body = Body(parent.plan, name, parent.features - NOT_IN_CHILDREN, budget=parent.dice.between(2, 4))
    parent.budget -= 3
    body.add(Value("%n"))
    if borrows:
        body.add(Address("%borrowed", NOBODY))
    _begin(body, _promise(body, CELL.align), handle_slot=None)
    if is_awaited:
        _suspend_point(body)
    body.suspend = _suspend
    outer = list(body.items)
    with body.scope():
        body.fill(body.budget)
        body.observe(outer)
    if is_awaited:
        body.plan.pieces.append(f"@{name}.parent = internal global ptr null")
        transfer(body, body.define("parent", f"load ptr, ptr @{name}.parent, align 8"), final=True)
    else:
        _suspend_point(body, final=True)
    _end(body, f"ptr @{name}(i32 %n{', ptr %borrowed' if borrows else ''})")


def write(body: Body) -> None:
    declared, passed = outline.parameters(body)
    promise = _promise(body, allocas.alignment(body, CELL)) if body.wants(Feature.PROMISE) else None
    has_final = body.wants(Feature.FINAL_SUSPEND)
    _begin(body, promise, handle_slot="@task.handle")

    body.may_unwind = Feature.UNWINDING in body.features
    if Feature.SYMMETRIC_TRANSFER in body.features:
        body.emit(f"store ptr {body.handle}, ptr @running, align 8")
        if body.may_unwind:
            # A transfer from the ramp is a plain call, and an exception must not come back through it.
            _suspend_point(body)

    # An exception leaves the coroutine done, for the driver to destroy; or, with no final suspend, frees the frame.
    region = body.push_cleanup(None) if has_final and body.may_unwind else None
    outline.main_part(body, _suspend if body.dice.chance(0.97) else None)
    if has_final:
        _suspend_point(body, final=True)
    else:
        body.jump(body.destroy_target())
    if region:
        body.plan.exceptions.end_coroutine(body, body.cleanups.pop())
    _end(body, f"ptr @task({declared})")
    body.plan.pieces.append(_driver(body, passed, promise, has_final))


def _driver(body: Body, arguments: str, promise: Local | None, has_final: bool) -> str:
    catches = body.has_invokes and body.wants(Feature.UNWINDING)

    def call(callee: str) -> str:
        if catches:
            return f"invoke {callee} to label %suspended unwind label %pad"
        return f"call {callee}\n  br label %suspended"

    exceptions = body.plan.exceptions
    personality = f" personality ptr {exceptions.personality}" if catches else ""
    handler = f"pad:\n{exceptions.swallow}\n\ncaught:\n  call void @show(i32 -2)\n  br label %suspended\n\n"
    show_promise = promise and (
        f"  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 {promise.align}, i1 false)\n"
        f"  %promised = load i32, ptr %promise, align {promise.align}\n"
        "  call void @show(i32 %promised)\n"
    )
    done = "  %done = call i1 @llvm.coro.done(ptr %handle)\n  %stop = or i1 %spent, %done\n"
    running = "@running" if Feature.SYMMETRIC_TRANSFER in body.features else "@task.handle"
    return f"""\
define void @drive(i32 %n, i32 %limit){personality} {{
entry:
  %left = alloca i32, align 4
  store i32 %limit, ptr %left, align 4
  {call(f"ptr @task({arguments})")}

suspended:
{outline.while_suspended(body)}
  %handle = load ptr, ptr @task.handle, align 8
  %gone = icmp eq ptr %handle, null
  br i1 %gone, label %exit, label %alive

alive:
{show_promise or ""}\
  %count = load i32, ptr %left, align 4
  %spent = icmp eq i32 %count, 0
{done if has_final else ""}\
  br i1 {"%stop" if has_final else "%spent"}, label %destroy, label %resume

resume:
  %fewer = sub i32 %count, 1
  store i32 %fewer, ptr %left, align 4
  %next = load ptr, ptr {running}, align 8
  {call("void @llvm.coro.resume(ptr %next)")}

{handler if catches else ""}\
destroy:
  call void @llvm.coro.destroy(ptr %handle)
  br label %exit

exit:
  call void @show(i32 -1)
  ret void
}}"""
