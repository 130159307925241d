; WebAssembly has tail calls only as an extension.
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK-NOT: musttail
; CHECK: call fastcc void

target triple = "wasm32-unknown-unknown"

declare ptr @wrapper(ptr, ptr)

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr @wrapper)
  %to.rest = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.rest, label %leave [ i8 0, label %rest  i8 1, label %release ]
rest:
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
