; A phi before coro.begin chooses between two locals, and is replaced by the frame address of one of them.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @task(i32 %n, i32 %m) presplitcoroutine {
entry:
  %local = alloca i32, align 4
  %local2 = alloca i32, align 4
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  store i32 %n, ptr %local, align 4
  store i32 %m, ptr %local2, align 4
  %and = and i32 %n, 4
  %cond = icmp ne i32 %and, 0
  br i1 %cond, label %cont, label %cont2

cont:
  br label %begin

cont2:
  br label %begin

begin:
  %phi = phi ptr [ %local2, %cont ], [ %local, %cont2 ]
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %suspend = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %suspend, label %end [
    i8 0, label %resume
    i8 1, label %cleanup
  ]

resume:
  %value = load i32, ptr %local2, align 4
  %value2 = load i32, ptr %phi, align 1
  %add = add i32 %value, %value2
  call void @use.i32(i32 %add)
  br label %cleanup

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
declare void @llvm.coro.resume(ptr)

; The rest makes the case run natively.

@format = private constant [4 x i8] c"%d\0A\00"

define void @use.i32(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

define i32 @main() {
  %handle = call ptr @task(i32 3, i32 40)
  call void @llvm.coro.resume(ptr %handle)
  %second = call ptr @task(i32 4, i32 40)
  call void @llvm.coro.resume(ptr %second)
  ret i32 0
}

declare i32 @printf(ptr, ...)
