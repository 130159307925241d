; The callee keeps nothing, so the buffer is dead at the second suspend, and the saved stack pointer is stale.
; PRINTS: 5
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: %buffer = alloca i64, i64 %count.reload
; CHECK-NOT: stackrestore

define void @fill(ptr %buffer) {
  store i64 5, ptr %buffer
  ret void
}

define ptr @f(i64 %count) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %stack = call ptr @llvm.stacksave.p0()
  %buffer = alloca i64, i64 %count
  call void @fill(ptr %buffer)
  %value = load i64, ptr %buffer
  %to.rest = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.rest, label %leave [ i8 0, label %rest  i8 1, label %release ]
rest:
  call void @llvm.stackrestore.p0(ptr %stack)
  call void @show(i64 %value)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i64 3)
  call void @resume(ptr %handle)
  call void @resume(ptr %handle)
  ret i32 0
}
