"""Returned-continuation coroutines, which yield an i32 many times or exactly once."""

from triage.generate.abi import outline
from triage.generate.body import Body
from triage.generate.values import Value


def write(body: Body) -> None:
    once = body.dice.chance(0.3)
    takes_value = body.dice.chance(0.5)
    returns_value = once and body.dice.chance(0.3)
    # The frame fits the larger buffers, and has to be allocated with the smaller.
    size, align = body.dice.pick(((8, 8), (32, 8), (1024, 8), (1024, 64)))

    def suspend(body: Body) -> None:
        yielded = f"i32 {body.number()}"
        if takes_value:
            answer = body.define("answer", f"call {{ i1, i32 }} (...) @llvm.coro.suspend.retcon.sl_i1i32s({yielded})")
            stop = body.define("stop", f"extractvalue {{ i1, i32 }} {answer}, 0")
            body.add(Value(body.define("sent", f"extractvalue {{ i1, i32 }} {answer}, 1")))
        else:
            stop = body.define("stop", f"call i1 (...) @llvm.coro.suspend.retcon.i1({yielded})")
        resumed = body.label("resumed")
        body.branch(stop, body.destroy_target(), resumed)
        body.place(resumed)

    declared, passed = outline.parameters(body)
    operands = f"i32 {size}, i32 {align}, ptr %buffer, ptr @continuation, ptr @allocate, ptr @free"
    body.has_coro_alloca = True
    outline.in_callers_storage(
        body, f"call token @llvm.coro.id.retcon{'.once' if once else ''}({operands})", suspend, once
    )
    results = body.define("results", "call token (...) @llvm.coro.end.results(i32 %n)") if returns_value else "none"
    body.emit(f"call void @llvm.coro.end(ptr {body.handle}, i1 false, token {results})")
    body.emit("unreachable")

    result = "i32" if returns_value else "void" if once else "{ ptr, i32 }"
    resume = f"call {result} %next(ptr %buffer, i1 %stop{', i32 %count' if takes_value else ''})"
    if returns_value:
        resume = f"%result = {resume}\n  call void @show(i32 %result)"
    body.plan.pieces += [
        body.text(f"{{ ptr, i32 }} @task(ptr %buffer, {declared})"),
        f"declare {result} @continuation(ptr, i1{', i32' if takes_value else ''})",
        _driver(body, f"[{size} x i8], align {align}", passed, resume, once),
    ]


def _driver(body: Body, buffer: str, arguments: str, resume: str, once: bool) -> str:
    """The coroutine has no `ret` until it is split. Without coro.prepare, an optimiser may end the caller there."""
    return f"""\
define void @drive(i32 %n, i32 %limit) {{
entry:
  %buffer = alloca {buffer}
  %task = call ptr @llvm.coro.prepare.retcon(ptr @task)
  %first = call {{ ptr, i32 }} %task(ptr %buffer, {arguments})
  br label %suspended

suspended:
  %state = phi {{ ptr, i32 }} [ %first, %entry ], [ {"zeroinitializer" if once else "%later"}, %resume ]
  %count = phi i32 [ 0, %entry ], [ %more, %resume ]
  %next = extractvalue {{ ptr, i32 }} %state, 0
  %gone = icmp eq ptr %next, null
  br i1 %gone, label %exit, label %resume

resume:
{outline.while_suspended(body)}
  %yielded = extractvalue {{ ptr, i32 }} %state, 1
  call void @show(i32 %yielded)
  %stop = icmp eq i32 %count, %limit
  %more = add i32 %count, 1
  {resume if once else f"%later = {resume}"}
  br label %suspended

exit:
  call void @show(i32 -1)
  ret void
}}"""
