
; Appended to every case. Intrinsics need no declaration.

@format = private constant [5 x i8] c"%ld\0A\00"

define void @show(i64 %value) nounwind {
  %count = call i32 (ptr, ...) @printf(ptr @format, i64 %value)
  ret void
}

; Overwrites the stack that earlier calls used, so that a stale address always reads something wrong.
define void @scrub() noinline {
  %junk = alloca [4096 x i8], align 16
  call void @llvm.memset.p0.i64(ptr %junk, i8 85, i64 4096, i1 true)
  ret void
}

define void @resume(ptr %handle) {
  call void @scrub()
  call void @llvm.coro.resume(ptr %handle)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
