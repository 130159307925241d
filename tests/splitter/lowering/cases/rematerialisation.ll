; Arithmetic is done again from the one value that it needs.
; PRINTS: 6 18
; CHECK: %f.Frame = type { ptr, ptr, i64, i1 }
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: %next.again = add i64 %n.reload, 1
; CHECK: %triple.again = mul i64 %next.again, 3

define ptr @f(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %next = add i64 %n, 1
  %triple = mul i64 %next, 3
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call void @show(i64 %next)
  call void @show(i64 %triple)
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
  %handle = call ptr @f(i64 5)
  call void @resume(ptr %handle)
  ret i32 0
}
