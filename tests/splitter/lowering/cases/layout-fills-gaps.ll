; Small slots fill the gap in front of an over-aligned promise. An array alloca is one slot, an empty one none.
; CHECK: %f.Frame = type { ptr, ptr, [3 x i32], i16, i1, i64 }
; CHECK: define internal fastcc void @f.resume(ptr noundef nonnull align 32 dereferenceable(64) %handle)

declare void @use(ptr, ptr, i16)

define ptr @f(i16 %n) presplitcoroutine {
entry:
  %promise = alloca i64, align 32
  %array = alloca i32, i32 3
  %empty = alloca {}
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @use(ptr %array, ptr %empty, i16 %n)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
