; Up to LLVM 18, a resume right before a suspend is a symmetric transfer. The wrapper that translation adds is gone.
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: musttail call fastcc void
; CHECK-NOT: alwaysinline

define ptr @f(ptr %next) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.resume(ptr %next)
  %to.rest = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %to.rest, label %leave [ i8 0, label %rest  i8 1, label %release ]
rest:
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call i1 @llvm.coro.end(ptr %handle, i1 false)
  ret ptr %handle
}

declare i1 @llvm.coro.end(ptr, i1)
