; Each time round makes a new object while the last one is still needed.
; ERROR: the frame might need any number of them

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %previous = phi ptr [ null, %entry ], [ %node, %again ]
  %node = alloca ptr
  store ptr %previous, ptr %node
  %to.again = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.again, label %leave [ i8 0, label %again  i8 1, label %release ]
again:
  br label %loop
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
