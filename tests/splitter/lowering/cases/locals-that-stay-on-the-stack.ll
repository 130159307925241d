; One is marked, one is dead at the suspend, and one's lifetime starts early but is sunk to where it is used.
; CHECK: %f.Frame = type { ptr, ptr, i1 }
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: %late = alloca i32
; CHECK: call void @llvm.lifetime.start.p0(ptr %late)
; CHECK: call void @use(ptr %late)

declare void @use(ptr)

define ptr @f() presplitcoroutine {
entry:
  %marked = alloca i32, !coro.outside.frame !{}
  %brief = alloca i32
  %late = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %marked)
  call void @llvm.lifetime.start.p0(ptr %brief)
  call void @use(ptr %brief)
  call void @llvm.lifetime.end.p0(ptr %brief)
  call void @llvm.lifetime.start.p0(ptr %late)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @use(ptr %late)
  call void @llvm.lifetime.end.p0(ptr %late)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
