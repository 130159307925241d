; .cleanup is .destroy with null for what coro.free returns, and without what then cannot run.
; CHECK-LABEL: define internal fastcc void @f.destroy
; CHECK: %is.allocated = icmp ne ptr %handle, null
; CHECK: call void @free(ptr %handle)
; CHECK: %freed = phi i32 [ 0, %{{.*}} ], [ 1, %deallocate ]
; CHECK-LABEL: define internal fastcc void @f.cleanup
; CHECK-NOT: icmp
; CHECK-NOT: @free
; CHECK: %freed = phi i32 [ 0, %{{[a-z.0-9]*}} ]
; CHECK-NEXT: call void @report(i32 %freed)

declare void @report(i32)

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %action = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %action, label %leave [ i8 0, label %release  i8 1, label %release ]
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  %is.allocated = icmp ne ptr %frame, null
  br i1 %is.allocated, label %deallocate, label %released
deallocate:
  call void @free(ptr %frame)
  br label %released
released:
  %freed = phi i32 [ 0, %release ], [ 1, %deallocate ]
  call void @report(i32 %freed)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
