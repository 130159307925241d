; The store uses the spilled %n and is moved behind coro.begin, past the load that depends on it.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@task.record = global <{ i32, i32 }> <{ i32 0, i32 16 }>

define swiftcc void @task(ptr %context, i32 %n, ptr %p, ptr %p2) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @task.record)
  %aggregate = insertvalue <{ i8, i32 }> zeroinitializer, i32 %n, 1
  store <{ i8, i32 }> %aggregate, ptr %p
  %value = load <{ i8, i32 }>, ptr %p
  %part = extractvalue <{ i8, i32 }> %value, 1
  call void @use.i32(i32 %part)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  %async.resume = call ptr @llvm.coro.async.resume()
  %suspend = call { ptr, i32 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i32s(i32 0, ptr %async.resume, ptr @identity, ptr @park, ptr %async.resume, i32 %n)
  %part2 = extractvalue { ptr, i32 } %suspend, 1
  %cond = icmp eq i32 %part2, 0
  br i1 %cond, label %end, label %cont

cont:
  store i32 %n, ptr %p2, align 4
  br label %end

end:
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %hdl, i1 false)
  unreachable
}

define swiftcc void @park(ptr %continuation, i32 %value) {
entry:
  ret void
}

define ptr @identity(ptr %pointer) {
  ret ptr %pointer
}
declare i32 @__gxx_personality_v0(...)

declare token @llvm.coro.id.async(i32, i32, i32, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare ptr @llvm.coro.async.resume()
declare { ptr, i32 } @llvm.coro.suspend.async.sl_p0i32s(i32, ptr, ptr, ...)
declare void @llvm.coro.end.async(ptr, i1, ...)

; The rest makes the case run natively.

@original = global [6 x i32] [i32 7, i32 7, i32 7, i32 7, i32 7, i32 7], align 8
@format = private constant [4 x i8] c"%d\0A\00"

define void @use.i32(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

define i32 @main() {
  %context = alloca [256 x i8], align 16
  call swiftcc void @task(ptr %context, i32 42, ptr @original, ptr @original)
  ret i32 0
}

declare i32 @printf(ptr, ...)
