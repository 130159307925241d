; Each local is used in one block of a loop. Only the one that is read before it is written carries anything round.
; CHECK: %f.Frame = type { ptr, ptr, i16, i1 }

declare void @use(i64, i16)

define ptr @f() presplitcoroutine {
entry:
  %scratch = alloca i64
  %carried = alloca i16
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  store i64 1, ptr %scratch
  %fresh = load i64, ptr %scratch
  %old = load i16, ptr %carried
  store i16 2, ptr %carried
  call void @use(i64 %fresh, i16 %old)
  %to.again = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.again, label %leave [ i8 0, label %again  i8 1, label %release ]
again:
  br label %loop
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
