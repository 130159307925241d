; A catchswitch and an invoke in its handler unwind to one catchswitch with a phi. Their edges are split apart.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@global = external global { ptr, ptr, [3 x i8] }

define ptr @task(i32 %n) presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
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
          to label %cleanup unwind label %ehcleanup

cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %frame)
  br label %end

end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl

ehcleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind label %catch.dispatch

catch.dispatch:
  %dispatch = catchswitch within none [label %catch] unwind label %catch.dispatch2

catch:
  %catch.pad = catchpad within %dispatch [ptr @global, i32 0, ptr null]
  invoke void @may_throw() [ "funclet"(token %catch.pad) ]
          to label %cont unwind label %catch.dispatch2

cont:
  catchret from %catch.pad to label %cleanup

catch.dispatch2:
  %phi = phi i32 [ %n, %catch.dispatch ], [ %n, %catch ]
  %dispatch2 = catchswitch within none [label %catch2] unwind to caller

catch2:
  %catch.pad2 = catchpad within %dispatch2 [ptr null, i32 64, ptr null]
  catchret from %catch.pad2 to label %cont2

cont2:
  call void @use.i32(i32 %phi)
  br label %cleanup
}

declare void @free(ptr)
declare i32 @__CxxFrameHandler3(...)
declare ptr @malloc(i64)
declare void @use.i32(i32)
declare void @may_throw()

declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
