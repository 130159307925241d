; The context's size is computed for an i128 aligned to 8, but the frame puts it at a multiple of 16.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@task.record = global <{ i32, i32 }> <{ i32 0, i32 24 }>
@published = global ptr null

define swiftcc void @task(ptr %context, i32 %n, i128 %m, ptr %p) presplitcoroutine {
entry:
  %local = alloca { i8, i32, i64, i32 }, align 8
  %id = call token @llvm.coro.id.async(i32 24, i32 8, i32 0, ptr @task.record)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  store ptr %local, ptr @published, align 8
  %trunc = trunc i128 %m to i32
  %async.resume = call ptr @llvm.coro.async.resume()
  %suspend = call { ptr, i32 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i32s(i32 0, ptr %async.resume, ptr @identity, ptr @park, ptr %async.resume, i32 %n)
  %part = extractvalue { ptr, i32 } %suspend, 1
  %cond = icmp eq i32 %part, 0
  br i1 %cond, label %end, label %cont

cont:
  %trunc2 = trunc i32 %trunc to i16
  %aggregate = insertvalue [3 x i16] zeroinitializer, i16 %trunc2, 2
  store [3 x i16] %aggregate, ptr %p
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

define void @use.ptr(ptr %pointer) {
  %value = load i32, ptr %pointer, align 1
  call void @use.i32(i32 %value)
  ret void
}

define i32 @main() {
  %field = getelementptr i8, ptr @task.record, i64 4
  %size = load i32, ptr %field, align 1
  %context = alloca [256 x i8], align 16
  %beyond = getelementptr i8, ptr %context, i32 %size
  store i32 42, ptr %beyond, align 1
  call swiftcc void @task(ptr %context, i32 1, i128 -1, ptr @original)
  call void @use.ptr(ptr %beyond)
  ret i32 0
}

declare i32 @printf(ptr, ...)
