; With no coro.free to go by, any last call that is given the frame may free it.
; PRINTS: 81
; CHECK-LABEL: define internal fastcc void @f.resume
; CHECK: %n.reload = load
; CHECK: call void @retire

define void @retire(ptr %memory, i64 %size) {
  call void @llvm.memset.p0.i64(ptr %memory, i8 85, i64 %size, i1 true)
  call void @free(ptr %memory)
  ret void
}

define ptr @f(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  br label %release
release:
  call void @retire(ptr %handle, i64 %size)
  br label %farewell
farewell:
  call void @show(i64 %n)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i64 81)
  call void @resume(ptr %handle)
  ret i32 0
}
