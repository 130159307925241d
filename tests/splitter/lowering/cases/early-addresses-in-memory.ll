; An address is stored at a variable place in one local, copied to another, and stored in a global.
; PRINTS: 21 21 22
; CHECK: %x = alloca [9 x i8]
; CHECK: %holder

@kept = global ptr null

define ptr @f(i64 %position, ptr byval([2 x i64]) align 8 %argument) presplitcoroutine {
entry:
  %x = alloca i64
  %table = alloca [3 x ptr]
  %copy = alloca [3 x ptr]
  %place = getelementptr ptr, ptr %table, i64 %position
  store ptr %x, ptr %place
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %table, i64 24, i1 false)
  %loaded = load ptr, ptr %place
  store ptr %argument, ptr @kept
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i64 21, ptr %x
  store i64 22, ptr %argument
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %in.copy = getelementptr ptr, ptr %copy, i64 %position
  %from.copy = load ptr, ptr %in.copy
  %first = load i64, ptr %from.copy
  call void @show(i64 %first)
  %second = load i64, ptr %loaded
  call void @show(i64 %second)
  %from.global = load ptr, ptr @kept
  %third = load i64, ptr %from.global
  call void @show(i64 %third)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

@original = global [2 x i64] zeroinitializer

define i32 @main() {
  %handle = call ptr @f(i64 2, ptr byval([2 x i64]) align 8 @original)
  call void @resume(ptr %handle)
  ret i32 0
}
