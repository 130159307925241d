; An exception that leaves a clone marks the coroutine done, unless the frame was freed on the way.
; CHECK-LABEL: define ptr @f(
; CHECK-NOT: store ptr null
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: %has.frame = phi i1
; CHECK: br i1 %has.frame
; CHECK: store ptr null, ptr %resume.addr

declare void @work()

define ptr @f() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @work() to label %wait unwind label %pad
wait:
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  invoke void @work() to label %release unwind label %pad
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  invoke void @work() to label %leave unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %exception
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
