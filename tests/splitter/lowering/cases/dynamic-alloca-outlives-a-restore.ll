; The stack goes back only as far as it was after this alloca.
; ERROR: still exists at the suspend

declare void @keep(ptr)

define ptr @f(i64 %count) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %outer = alloca i64, i64 %count
  call void @keep(ptr %outer)
  %stack = call ptr @llvm.stacksave.p0()
  %inner = alloca i64, i64 %count
  call void @llvm.stackrestore.p0(ptr %stack)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
