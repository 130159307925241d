; One landing pad is reached before coro.begin and after a suspend. Phis choose the value and the local's address.
; CHECK-LABEL: define ptr @f(
; CHECK: phi ptr [ %x, %entry ], [ %x.reload.addr, %{{.*}} ]
; CHECK: call void @drop(i64 %n, ptr %x
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: %n.reload = load i64
; CHECK: invoke void @work
; CHECK: call void @drop(i64 %n.reload, ptr %x.reload.addr)

declare void @work(ptr)
declare void @drop(i64, ptr)

define ptr @f(i64 %n) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %x = alloca i64
  invoke void @work(ptr null) to label %begin unwind label %pad
begin:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @work(ptr %x) to label %wait unwind label %pad
wait:
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  invoke void @work(ptr %x) to label %release unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @drop(i64 %n, ptr %x)
  resume { ptr, i32 } %exception
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
