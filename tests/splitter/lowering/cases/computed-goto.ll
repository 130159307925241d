; A block's address is chosen before a suspend and jumped to after it.
; PRINTS: 2
; CHECK-NOT: blockaddress
; CHECK-NOT: indirectbr

define ptr @f(i1 %first) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %target = select i1 %first, ptr blockaddress(@f, %one), ptr blockaddress(@f, %two)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  indirectbr ptr %target, [label %one, label %two]
one:
  call void @show(i64 1)
  br label %release
two:
  call void @show(i64 2)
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
  %handle = call ptr @f(i1 false)
  call void @resume(ptr %handle)
  ret i32 0
}
