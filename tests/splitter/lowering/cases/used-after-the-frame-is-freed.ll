; A value and a variable that are needed after the frame is freed are read before it is.
; PRINTS: 8 9
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: load i64
; CHECK: call void @wipe
; CHECK-NOT: %handle, i32 0
; CHECK: ret void

define void @wipe(ptr %frame, i64 %size) {
  call void @llvm.memset.p0.i64(ptr %frame, i8 -1, i64 %size, i1 true)
  ret void
}

define ptr @f(i64 %n, i64 %m) presplitcoroutine {
entry:
  %variable = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i64 %m, ptr %variable
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @wipe(ptr %frame, i64 %size)
  br label %afterwards
afterwards:
  call void @show(i64 %n)
  %late = load i64, ptr %variable
  call void @show(i64 %late)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i64 8, i64 9)
  call void @resume(ptr %handle)
  ret i32 0
}
