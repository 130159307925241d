; The clones reach the phi by one edge only, but the value that is tested came by the other.
; PRINTS: 5
; CHECK: %n.reload

define ptr @f(i64 %n, i1 %stops) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %is.first = phi i1 [ true, %entry ], [ false, %repeat ]
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  br i1 %stops, label %test, label %repeat
repeat:
  br label %loop
test:
  br i1 %is.first, label %first, label %release
first:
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

define i32 @main() {
  %handle = call ptr @f(i64 5, i1 true)
  call void @resume(ptr %handle)
  ret i32 0
}
