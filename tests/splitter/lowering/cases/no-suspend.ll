; A coroutine whose only suspend resumes itself needs no clones, and its frame goes on the stack.
; PRINTS: 4
; CHECK-NOT: @f.resume
; CHECK: alloca %f.Frame
; CHECK-NOT: call ptr @malloc
; CHECK: call void @free(ptr null)

define ptr @f() presplitcoroutine {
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
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  %result = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %result, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @show(i64 4)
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
  ret i32 0
}
