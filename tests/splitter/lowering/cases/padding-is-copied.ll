; A union keeps data where its IR type has padding, so the copy into the frame is of bytes.
; PRINTS: 72623859790382856
; CHECK: call void @llvm.memcpy

define ptr @f() presplitcoroutine {
entry:
  %union = alloca { i8, i32 }, align 8
  store i64 72623859790382856, ptr %union
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %value = load i64, ptr %union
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
  %handle = call ptr @f()
  call void @resume(ptr %handle)
  ret i32 0
}
