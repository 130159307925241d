; Nothing uses it before the suspend, so it is made afterwards.
; PRINTS: 17
; CHECK-LABEL: define internal fastcc void @f.resume
; CHECK: %buffer = alloca i64, i64 %count.reload

define ptr @f(i64 %count) presplitcoroutine {
entry:
  %buffer = alloca i64, i64 %count
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  store i64 17, ptr %buffer
  %value = load i64, ptr %buffer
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
  ret i32 0
}
