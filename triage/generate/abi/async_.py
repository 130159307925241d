"""Async coroutines, as Swift has them. Each suspend parks its continuation, and is sent an i32: zero means stop."""

from triage.generate.abi import outline
from triage.generate.body import Body
from triage.generate.values import Value


def _suspend(body: Body) -> None:
    number = body.number()
    continuation = body.define("continuation", "call ptr @llvm.coro.async.resume()")
    operands = f"i32 0, ptr {continuation}, ptr @identity, ptr @park, ptr {continuation}, i32 {number}"
    answer = body.define(
        "answer", f"call {{ ptr, i32 }} (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i32s({operands})"
    )
    sent = body.add(Value(body.define("sent", f"extractvalue {{ ptr, i32 }} {answer}, 1"), used=True))
    resumed = body.label("resumed")
    body.branch(body.define("stop", f"icmp eq i32 {sent.name}, 0"), body.destroy_target(), resumed)
    body.place(resumed)


def write(body: Body) -> None:
    header, align = body.dice.pick(((16, 16), (24, 8), (40, 16), (64, 64)))
    declared, passed = outline.parameters(body)
    id_call = f"call token @llvm.coro.id.async(i32 {header}, i32 {align}, i32 0, ptr @task.record)"
    outline.in_callers_storage(body, id_call, _suspend)
    body.emit(f"call void (ptr, i1, ...) @llvm.coro.end.async(ptr {body.handle}, i1 false)")
    body.emit("unreachable")
    body.plan.pieces += [
        body.text(f"swiftcc void @task(ptr swiftasync %context, {declared})"),
        f"@task.record = global <{{ i32, i32 }}> <{{ i32 0, i32 {header} }}>",
        _driver(body, passed, align),
    ]


def _driver(body: Body, arguments: str, align: int) -> str:
    return f"""\
define void @drive(i32 %n, i32 %limit) {{
entry:
  %size.field = getelementptr inbounds <{{ i32, i32 }}>, ptr @task.record, i32 0, i32 1
  %size = load i32, ptr %size.field, align 1
  %bytes = zext i32 %size to i64
  %context = call ptr @aligned_alloc(i64 {align}, i64 %bytes)
  %task = call ptr @llvm.coro.prepare.async(ptr @task)
  call swiftcc void %task(ptr swiftasync %context, {arguments})
  br label %suspended

suspended:
  %count = phi i32 [ 0, %entry ], [ %more, %resume ]
  %next = load ptr, ptr @parked, align 8
  %gone = icmp eq ptr %next, null
  br i1 %gone, label %exit, label %resume

resume:
  store ptr null, ptr @parked, align 8
{outline.while_suspended(body)}
  %stop = icmp eq i32 %count, %limit
  %more = add i32 %count, 1
  %sent = select i1 %stop, i32 0, i32 %more
  call swiftcc void %next(ptr swiftasync %context, i32 %sent)
  br label %suspended

exit:
  call void @free(ptr %context)
  call void @show(i32 -1)
  ret void
}}"""
