; At the final suspend the resume function becomes null, which is what coro.done and destroy look at.
; PRINTS: 0 7 1
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: store ptr null, ptr %resume.addr
; CHECK-LABEL: define internal fastcc void @f.destroy(
; CHECK: icmp eq ptr %resume.function{{.*}}, null

define ptr @f() presplitcoroutine {
entry:
  %promise = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  store i64 7, ptr %promise
  %to.never = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %to.never, label %leave [ i8 0, label %never  i8 1, label %release ]
never:
  unreachable
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @show.done(ptr %handle) {
  %done = call i1 @llvm.coro.done(ptr %handle)
  %number = zext i1 %done to i64
  call void @show(i64 %number)
  ret void
}

define i32 @main() {
  %handle = call ptr @f()
  call void @show.done(ptr %handle)
  call void @resume(ptr %handle)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 8, i1 false)
  %value = load i64, ptr %promise
  call void @show(i64 %value)
  %again = call ptr @llvm.coro.promise(ptr %promise, i32 8, i1 true)
  call void @show.done(ptr %again)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
