; A branch on the sign of a suspend's result is decided in each function, like a switch on it.
; PRINTS: 7
; CHECK: define ptr @f(
; CHECK-NOT: @show
; CHECK: define internal fastcc void @f.resume(
; CHECK: @show
; CHECK: define internal fastcc void @f.destroy(
; CHECK-NOT: @show
; CHECK: define internal fastcc void @f.cleanup(

define ptr @f(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %action = call i8 @llvm.coro.suspend(token none, i1 false)
  %suspended = icmp slt i8 %action, 0
  br i1 %suspended, label %end, label %awake
awake:
  %destroyed = icmp sgt i8 %action, 0
  br i1 %destroyed, label %cleanup, label %resumed
resumed:
  call void @show(i64 %n)
  br label %cleanup
cleanup:
  %freed = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %freed)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i64 7)
  call void @resume(ptr %handle)
  ret i32 0
}
