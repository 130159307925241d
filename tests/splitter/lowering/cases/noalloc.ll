; A caller that promises to outlive its callee gets the callee's frame inside its own.
; PASSES: coro-early,cgscc(coro-split,coro-annotation-elide),coro-cleanup
; PRINTS: 3
; CHECK-LABEL: define internal ptr @inner.noalloc(i64 %n, ptr noundef nonnull align 8 dereferenceable(32) %{{.*}})
; CHECK-NOT: @malloc
; CHECK: store ptr @inner.cleanup
; CHECK: %f.Frame = type { ptr, ptr, [32 x i8], ptr, i1 }
; CHECK: call ptr @inner.noalloc(i64 3, ptr %elided.frame.reload.addr)

define ptr @inner(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %allocates = call i1 @llvm.coro.alloc(token %id)
  br i1 %allocates, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %allocated = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %allocated, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @show(i64 %n)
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

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %callee = call ptr @inner(i64 3) coro_elide_safe
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @resume(ptr %callee)
  call void @llvm.coro.destroy(ptr %callee)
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
