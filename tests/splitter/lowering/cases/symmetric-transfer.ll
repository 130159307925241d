; A million transfers need a real tail call. The ramp, which must return its handle, makes an ordinary one.
; PRINTS: 1000000
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: musttail call fastcc void
; CHECK-NEXT: ret void

define ptr @itself(ptr %awaiter, ptr %handle) {
  ret ptr %handle
}

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.start = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.start, label %leave [ i8 0, label %start  i8 1, label %release ]
start:
  br label %loop
loop:
  %count = phi i64 [ 0, %start ], [ %next, %transfer ]
  %next = add i64 %count, 1
  %finished = icmp eq i64 %next, 1000000
  br i1 %finished, label %report, label %transfer
transfer:
  %save = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr @itself)
  %result = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %result, label %leave [ i8 0, label %loop  i8 1, label %release ]
report:
  call void @show(i64 %next)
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
