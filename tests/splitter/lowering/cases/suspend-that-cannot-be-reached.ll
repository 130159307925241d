; No suspend returns 2, so the second one is dead, though it keeps its number.
; PRINTS: 1
; CHECK-NOT: call void @show(i64 2)

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %result = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %result, label %leave [ i8 0, label %body  i8 1, label %release  i8 2, label %dead ]
dead:
  %to.later = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.later, label %leave [ i8 0, label %later  i8 1, label %release ]
later:
  br label %body
body:
  %which = phi i64 [ 1, %entry ], [ 2, %later ]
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

define i32 @main() {
  %handle = call ptr @f()
  call void @resume(ptr %handle)
  ret i32 0
}
