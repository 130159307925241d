; Nothing uses the buffer after the suspend but what releases it, through a variable as clang writes it.
; PRINTS: 2 91
; CHECK-LABEL: define internal fastcc void @f.resume
; CHECK-NOT: call void @llvm.stackrestore

declare i32 @snprintf(ptr, i64, ptr, ...)
declare i64 @strlen(ptr)

define ptr @f(i64 %count) presplitcoroutine {
entry:
  %saved = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %stack = call ptr @llvm.stacksave.p0()
  store ptr %stack, ptr %saved
  %buffer = alloca i8, i64 %count
  call void @llvm.lifetime.start.p0(ptr %buffer)
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %buffer, i64 %count, ptr @format, i64 9)
  %length = call i64 @strlen(ptr %buffer)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @llvm.lifetime.end.p0(ptr %buffer)
  %old.stack = load ptr, ptr %saved
  call void @llvm.stackrestore.p0(ptr %old.stack)
  call void @show(i64 %length)
  call void @show(i64 91)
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
  %handle = call ptr @f(i64 16)
  call void @resume(ptr %handle)
  ret i32 0
}
