; The error travels in each function's own swifterror argument, never in the frame.
; CHECK: %f.Frame = type {}
; CHECK-LABEL: define internal ptr @f.resume.0(
; CHECK-SAME: ptr swifterror [[ERROR:%[a-z.0-9]+]])
; CHECK: load ptr, ptr [[ERROR]]
; CHECK: call void @fail(ptr swifterror [[ERROR]])

declare ptr @prototype(ptr, ptr swifterror)
declare void @fail(ptr swifterror)

define ptr @f(ptr %buffer, ptr swifterror %error) {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  call void @fail(ptr swifterror %error)
  %ignored = call ptr (...) @llvm.coro.suspend.retcon.p0()
  call void @fail(ptr swifterror %error)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}
