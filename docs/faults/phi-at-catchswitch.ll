; A spilled phi in the block of a catchswitch.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@global = external global { ptr, ptr, [3 x i8] }

define ptr @task(i32 %n) presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %local = alloca i32, align 4
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %suspend = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %suspend, label %end [
    i8 0, label %resume
    i8 1, label %cleanup
  ]

resume:
  invoke void @may_throw()
          to label %cleanup unwind label %catch.dispatch

cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %frame)
  br label %end

end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl

catch.dispatch:
  %phi = phi i32 [ %n, %resume ]
  %dispatch = catchswitch within none [label %catch] unwind to caller

catch:
  %catch.pad = catchpad within %dispatch [ptr @global, i32 0, ptr %local]
  catchret from %catch.pad to label %cont

cont:
  call void @use.i32(i32 %phi)
  br label %cleanup
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @__CxxFrameHandler3(...)
declare void @use.i32(i32)
declare void @may_throw()

declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
