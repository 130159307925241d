; An address with a run-time offset is made before coro.begin.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @task(i32 %n) presplitcoroutine {
entry:
  %local = alloca [4 x i32], align 2
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  call void @llvm.memset.p0.i64(ptr %local, i8 41, i64 16, i1 false)
  %addr = getelementptr inbounds i32, ptr %local, i32 %n
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %value = load i32, ptr %addr, align 1
  call void @use.i32(i32 %value)
  %suspend = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %suspend, label %end [
    i8 0, label %resume
    i8 1, label %cleanup
  ]

resume:
  %value2 = load i32, ptr %addr, align 2
  call void @use.i32(i32 %value2)
  br label %cleanup

cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %frame)
  br label %end

end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

declare void @free(ptr)
declare ptr @malloc(i64)
declare void @use.i32(i32)

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
