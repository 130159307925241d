; A phi before coro.begin uses a spilled value, and is moved behind coro.begin like any other instruction.
; RUN: opt -S -passes='coro-early,cgscc(coro-split),coro-cleanup' %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define { ptr, i32 } @task(ptr %buffer, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @continuation, ptr @allocate, ptr @free)
  br label %begin

begin:
  %phi = phi i32 [ %n, %entry ]
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  %suspend = call { i1, i32 } (...) @llvm.coro.suspend.retcon.sl_i1i32s(i32 %n)
  %part = extractvalue { i1, i32 } %suspend, 0
  br i1 %part, label %end, label %cont

cont:
  call void @use.i32(i32 %phi)
  br label %end

end:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

declare ptr @allocate(i64)
declare { ptr, i32 } @continuation(ptr, i1, i32)
declare void @free(ptr)
declare void @use.i32(i32)

declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare { i1, i32 } @llvm.coro.suspend.retcon.sl_i1i32s(...)
declare void @llvm.coro.end(ptr, i1, token)
