; The context is aligned to 16, so a local that wants 64 is aligned at run time. The record gets the context's size.
; PRINTS: 0 5 9
; CHECK: @record = global <{ i32, i32 }> <{ i32 0, i32 80 }>
; CHECK-LABEL: define swifttailcc void @f(
; CHECK: musttail call swifttailcc void @f.resume.0(
; CHECK-LABEL: define internal swifttailcc void @f.resume.0(ptr swiftasync %{{.*}}, i64 %{{.*}})
; CHECK-NOT: call ptr @project

@record = global <{ i32, i32 }> <{ i32 0, i32 16 }>

define ptr @project(ptr %context) {
  ret ptr %context
}

define swifttailcc void @continue(ptr %continuation, ptr %context) {
  call void @scrub()
  musttail call swifttailcc void %continuation(ptr swiftasync %context, i64 9)
  ret void
}

define swifttailcc void @f(ptr swiftasync %context) {
entry:
  %wide = alloca i64, align 64
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @record)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  store i64 5, ptr %wide
  %next = call ptr @llvm.coro.async.resume()
  %given = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(i32 0, ptr %next, ptr @project, ptr @continue, ptr %next, ptr %context)
  %address = ptrtoint ptr %wide to i64
  %misalignment = and i64 %address, 63
  call void @show(i64 %misalignment)
  %kept = load i64, ptr %wide
  call void @show(i64 %kept)
  %result = extractvalue { ptr, i64 } %given, 1
  call void @show(i64 %result)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)
  unreachable
}

define i32 @main() {
  %context = call ptr @malloc(i64 80)
  call swifttailcc void @f(ptr swiftasync %context)
  ret i32 0
}
