; In the clones, the cleanupret after coro.end unwinds to the caller, while the funclet's invoke does not.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

define ptr @task() presplitcoroutine personality ptr @__CxxFrameHandler3 {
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
  invoke void @may_throw() [ "funclet"(token %pad) ]
          to label %cont unwind label %ehcleanup2

cont:
  call void @llvm.coro.end(ptr null, i1 true, token none) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %ehcleanup2

ehcleanup2:
  %pad2 = cleanuppad within none []
  cleanupret from %pad2 unwind to caller
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @__CxxFrameHandler3(...)
declare void @may_throw()

declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
