; The frame is in the generic address space, whatever the stack's is.
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: addrspacecast ptr %x.reload.addr to ptr addrspace(5)

target datalayout = "p5:32:32-A5"

declare void @use(ptr addrspace(5))

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32, addrspace(5)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @use(ptr addrspace(5) %x)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
