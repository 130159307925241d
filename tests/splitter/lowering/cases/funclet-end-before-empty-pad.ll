; A pad with no body has nothing to skip, and only hands on whether the next one must.
; CHECK-LABEL: define internal fastcc void @f.resume
; CHECK: %skip = phi i1
; CHECK-NEXT: %empty = cleanuppad
; CHECK-NEXT: cleanupret from %empty unwind label %last
; CHECK: %skip.1 = phi i1 [ %skip, %outer ]
; CHECK-NEXT: %last.pad = cleanuppad
; CHECK-NEXT: br i1 %skip.1

target triple = "x86_64-pc-windows-msvc"

declare void @work()

define ptr @f() presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  invoke void @work() to label %release unwind label %inner
inner:
  %pad = cleanuppad within none []
  invoke void @work() [ "funclet"(token %pad) ] to label %ended unwind label %outer
ended:
  call void @llvm.coro.end(ptr null, i1 true, token none) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %outer
outer:
  %empty = cleanuppad within none []
  cleanupret from %empty unwind label %last
last:
  %last.pad = cleanuppad within none []
  call void @work() [ "funclet"(token %last.pad) ]
  cleanupret from %last.pad unwind to caller
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
