; An array and a byval argument go back to the stack before their frame is freed.
; PRINTS: 72 73
; CHECK: %pair.saved

@original = global [2 x i64] [i64 73, i64 74]

define void @retire(ptr %memory, i64 %size) {
  call void @llvm.memset.p0.i64(ptr %memory, i8 85, i64 %size, i1 true)
  call void @free(ptr %memory)
  ret void
}

define ptr @f(i64 %position, ptr byval([2 x i64]) align 8 %argument) presplitcoroutine {
entry:
  %pair = alloca [2 x i64]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store [2 x i64] [i64 71, i64 72], ptr %pair
  %element = getelementptr i64, ptr %pair, i64 %position
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @retire(ptr %frame, i64 %size)
  %first = load i64, ptr %element
  call void @show(i64 %first)
  %second = load i64, ptr %argument
  call void @show(i64 %second)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i64 1, ptr byval([2 x i64]) align 8 @original)
  call void @resume(ptr %handle)
  ret i32 0
}
