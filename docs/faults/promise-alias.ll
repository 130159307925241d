; A store through an address of the promise from before coro.begin misses the frame.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @task(i1 %flag, i32 %n) presplitcoroutine {
entry:
  %promise = alloca i32, align 4
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  store i32 0, ptr %promise, align 4
  %select = select i1 %flag, ptr %promise, ptr %promise
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i32 %n, ptr %select, align 4
  %suspend = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %suspend, label %end [
    i8 0, label %cleanup
    i8 1, label %cleanup
  ]

cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %frame)
  br label %end

end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

declare ptr @malloc(i64)
declare void @free(ptr)

declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)

; The rest makes the case run natively.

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
  %handle = call ptr @task(i1 true, i32 42)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  call void @use.ptr(ptr %promise)
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare void @llvm.coro.resume(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
