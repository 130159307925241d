; An exception skips to the final suspend, so a variable must stay in memory although it is read after coro.free.
; CHECK-LABEL: define internal fastcc void @f.resume
; CHECK: store i64 2, ptr %stage.reload.addr
; CHECK: invoke void @work()

declare void @work()

define ptr @f() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %stage = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i64 1, ptr %stage
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  store i64 2, ptr %stage
  invoke void @work() to label %final unwind label %unwound
unwound:
  %exception = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %exception
final:
  %done = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %done, label %leave [ i8 1, label %release ]
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  %reached = load i64, ptr %stage
  call void @show(i64 %reached)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
