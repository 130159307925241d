; The argument is used after the suspend only through an address that was stored before coro.begin.
; PRINTS: 52
; CHECK: %argument.reload.addr

@original = global [2 x i64] [i64 52, i64 53]

define ptr @f(ptr byval([2 x i64]) align 8 %argument) presplitcoroutine {
entry:
  %holder = alloca { i64, ptr }
  %field = getelementptr i8, ptr %holder, i64 8
  store ptr %argument, ptr %field
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %address = load ptr, ptr %field
  %value = load i64, ptr %address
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
  %handle = call ptr @f(ptr byval([2 x i64]) align 8 @original)
  call void @resume(ptr %handle)
  ret i32 0
}
