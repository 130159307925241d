; An `__except` block has no way to throw its exception again.
; ERROR: must pass the handlers

target triple = "x86_64-pc-windows-msvc"

declare void @work()
declare i32 @__C_specific_handler(...)

define ptr @f() presplitcoroutine personality ptr @__C_specific_handler {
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
  %dispatch = catchswitch within none [label %handler] unwind label %last
handler:
  %caught = catchpad within %dispatch [ptr null]
  catchret from %caught to label %release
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
