; A continuation returns nothing, as its coroutine does, so a plain `ret` stays.
; PRINTS: 1 2
; CHECK-LABEL: define internal void @f.resume.0
; CHECK: ret void

@record = global <{ i32, i32 }> <{ i32 0, i32 16 }>
@context = global [64 x i8] zeroinitializer, align 16

define ptr @project(ptr %context) {
  ret ptr %context
}

define void @continue(ptr %next, ptr %context) {
  tail call void %next(ptr %context)
  ret void
}

define void @f(ptr %context, i64 %n) {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @record)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %next = call ptr @llvm.coro.async.resume()
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %next, ptr @project, ptr @continue, ptr %next, ptr %context)
  call void @show(i64 %n)
  ret void
}

define i32 @main() {
  call void @f(ptr @context, i64 1)
  call void @show(i64 2)
  ret i32 0
}
