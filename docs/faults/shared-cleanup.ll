; A cleanup that is reached both before and after coro.begin reloads %m from a frame that may not exist.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @task(i32 %m) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  invoke void @may_throw()
          to label %begin unwind label %lpad2

begin:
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
          to label %cleanup unwind label %lpad

cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %frame)
  br label %end

end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl

lpad:
  %exn = landingpad { ptr, i32 } cleanup
  br label %eh.resume

lpad2:
  %exn2 = landingpad { ptr, i32 } cleanup
  br label %eh.resume

eh.resume:
  %phi = phi { ptr, i32 } [ %exn, %lpad ], [ %exn2, %lpad2 ]
  call void @use.i32(i32 %m)
  resume { ptr, i32 } %phi
}

declare void @free(ptr)
declare i32 @__gxx_personality_v0(...)
declare ptr @malloc(i64)
declare void @use.i32(i32)
declare void @may_throw()

declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
