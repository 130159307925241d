; A phi in front of a catchswitch is spilled in a pad of its own. The caught object is read after a suspend, so the
; runtime gets a stack object, which is copied to the frame.
; CHECK-LABEL: define ptr @f(
; CHECK: %which = phi i64
; CHECK-NEXT: %pad = cleanuppad within none []
; CHECK: store i64 %which, ptr %which.spill.addr
; CHECK-NEXT: cleanupret from %pad unwind label
; CHECK: catchpad within %switch [ptr null, i32 0, ptr %object.1]
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr align 8 %object.reload.addr, ptr align 8 %object.1,

target triple = "x86_64-pc-windows-msvc"

declare void @work()

define ptr @f() presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %object = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @work() to label %again unwind label %catch
again:
  invoke void @work() to label %release unwind label %catch
catch:
  %which = phi i64 [ 1, %entry ], [ 2, %again ]
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %caught = catchpad within %switch [ptr null, i32 0, ptr %object]
  catchret from %caught to label %handled
handled:
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %value = load i64, ptr %object
  call void @show(i64 %value)
  call void @show(i64 %which)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
