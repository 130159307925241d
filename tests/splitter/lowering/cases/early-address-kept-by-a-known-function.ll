; A constructor makes its object point into itself, as a short string does, and registers it.
; PRINTS: 41 41
; CHECK: %holder

@registered = global ptr null

define void @construct(ptr %object) {
  %inner = getelementptr i64, ptr %object, i64 1
  store ptr %inner, ptr %object
  store ptr %inner, ptr @registered
  ret void
}

define ptr @f() presplitcoroutine {
entry:
  %object = alloca { ptr, i64 }
  call void @construct(ptr %object)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %inner = getelementptr i64, ptr %object, i64 1
  store i64 41, ptr %inner
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %own = load ptr, ptr %object
  %first = load i64, ptr %own
  call void @show(i64 %first)
  %known = load ptr, ptr @registered
  %second = load i64, ptr %known
  call void @show(i64 %second)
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
