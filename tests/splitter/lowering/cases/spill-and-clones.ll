; A value that crosses a suspend is stored once and reloaded. The ramp fills in the frame's header.
; PASSES: coro-early,cgscc(coro-split)
; CHECK: %f.Frame = type { ptr, ptr, i64, i1 }
; CHECK: @f.resumers = private constant [3 x ptr] [ptr @f.resume, ptr @f.destroy, ptr @f.cleanup]
; CHECK-LABEL: define ptr @f(i64 %n, ptr %p)
; CHECK: call token @llvm.coro.id(i32 0, ptr null, ptr @f, ptr @f.resumers)
; CHECK: call ptr @malloc(i64 32)
; CHECK: select i1 %{{.*}}, ptr @f.destroy, ptr @f.cleanup
; CHECK: store i64 %n, ptr %n.spill.addr
; CHECK-LABEL: define internal fastcc void @f.resume(ptr noundef nonnull align 8 dereferenceable(32) %handle)
; CHECK: call void @show(i64 %n.reload)
; CHECK-LABEL: define internal fastcc void @f.destroy(
; CHECK-NOT: @show
; CHECK: call void @free(ptr %handle)
; CHECK-LABEL: define internal fastcc void @f.cleanup(
; CHECK: call void @free(ptr null)

define ptr @f(i64 %n, ptr noalias %p) presplitcoroutine {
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
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
