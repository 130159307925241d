; Destroy goes straight to the final suspend's cleanup.
; CHECK-LABEL: define internal fastcc void @f.destroy(
; CHECK-NOT: switch
; CHECK-NOT: icmp
; CHECK: ret void

define ptr @f() presplitcoroutine coro_only_destroy_when_complete {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %to.never = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %to.never, label %leave [ i8 0, label %never  i8 1, label %release ]
never:
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
