; Its address comes back from a variable, after the stack that it was on is gone.
; ERROR: still exists at the suspend

define ptr @f(i64 %count) presplitcoroutine {
entry:
  %variable = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %buffer = alloca i64, i64 %count
  store ptr %buffer, ptr %variable
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %address = load ptr, ptr %variable
  store i64 1, ptr %address
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
