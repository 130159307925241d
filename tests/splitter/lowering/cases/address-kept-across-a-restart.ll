; A local has one address for all its lifetimes, and a variable keeps it from one to the next.
; PRINTS: 62
; CHECK: %x.reload.addr

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i64
  %variable = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %x)
  store ptr %x, ptr %variable
  call void @llvm.lifetime.end.p0(ptr %x)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @llvm.lifetime.start.p0(ptr %x)
  store i64 62, ptr %x
  %address = load ptr, ptr %variable
  %value = load i64, ptr %address
  call void @show(i64 %value)
  call void @llvm.lifetime.end.p0(ptr %x)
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
