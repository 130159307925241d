; A phi in a pad, and an invoke's result, both cross a suspend.
; CHECK-LABEL: define ptr @f(
; CHECK: store i64 %result, ptr %result.spill.addr
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: %which = phi i64 [ %result.reload, %{{.*}} ], [ %n.reload, %again ]
; CHECK-NEXT: landingpad

declare i64 @work()

define ptr @f(i64 %n) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %result = invoke i64 @work() to label %wait unwind label %other.pad
wait:
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  invoke i64 @work() to label %again unwind label %pad
again:
  invoke i64 @work() to label %release unwind label %pad
pad:
  %which = phi i64 [ %result, %body ], [ %n, %again ]
  %exception = landingpad { ptr, i32 } catch ptr null
  call void @show(i64 %which)
  br label %release
other.pad:
  %other = landingpad { ptr, i32 } catch ptr null
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
