; Each round's object is gone before the next is made, so one slot will do.
; PRINTS: 0 1
; CHECK: %node.reload.addr

@kept = global ptr null

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %again ]
  %stack = call ptr @llvm.stacksave.p0()
  %node = alloca i64
  store i64 %round, ptr %node
  store ptr %node, ptr @kept
  %to.again = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.again, label %leave [ i8 0, label %again  i8 1, label %release ]
again:
  %address = load ptr, ptr @kept
  %value = load i64, ptr %address
  call void @show(i64 %value)
  call void @llvm.stackrestore.p0(ptr %stack)
  %next = add i64 %round, 1
  br label %loop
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
  call void @resume(ptr %handle)
  ret i32 0
}
