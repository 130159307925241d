; Each argument is used after the suspend only where a call cannot return, unwind, or a branch cannot go.
; CHECK: %f.Frame = type { ptr, ptr, i1 }

declare void @stop() noreturn
declare void @safe() nounwind

define ptr @f(i64 %a, i64 %b, i64 %c) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  invoke void @safe() to label %choose unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @show(i64 %a)
  unreachable
choose:
  br i1 true, label %last, label %never
never:
  call void @show(i64 %b)
  unreachable
last:
  call void @stop()
  call void @show(i64 %c)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
