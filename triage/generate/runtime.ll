@format = private constant [4 x i8] c"%d\0A\00"
@drawn = internal global i32 1
@published = internal global ptr null
@task.handle = internal global ptr null
@running = internal global ptr null
@parked = internal global ptr null
@original = internal global [6 x i32] [i32 11, i32 22, i32 33, i32 44, i32 55, i32 66], align 64
@_ZTIi = external constant ptr
@"??_7type_info@@6B@" = external constant ptr
@"??_R0H@8" = global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".H\00" }
@__ImageBase = external dso_local constant i8
@"_CT??_R0H@84" = constant { i32, i32, i32, i32, i32, i32, i32 } { i32 1, i32 trunc (i64 sub (i64 ptrtoint (ptr @"??_R0H@8" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 0, i32 -1, i32 0, i32 4, i32 0 }
@_CTA1H = constant { i32, [1 x i32] } { i32 1, [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @"_CT??_R0H@84" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)] }
@_TI1H = constant { i32, i32, i32, i32 } { i32 0, i32 0, i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @_CTA1H to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32) }

define void @show(i32 %value) nounwind {
  %length = call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

define i32 @draw(i32 %salt) nounwind {
  %old = load i32, ptr @drawn, align 4
  %new = add i32 %old, 37
  store i32 %new, ptr @drawn, align 4
  %result = xor i32 %new, %salt
  ret i32 %result
}

define void @bump(ptr %cell) nounwind {
  %old = load i32, ptr %cell, align 1
  %new = add i32 %old, 5
  store i32 %new, ptr %cell, align 1
  ret void
}

define ptr @identity(ptr %pointer) nounwind {
  ret ptr %pointer
}

define void @visit_published() nounwind {
entry:
  %cell = load ptr, ptr @published, align 8
  %none = icmp eq ptr %cell, null
  br i1 %none, label %exit, label %visit
visit:
  %value = load i32, ptr %cell, align 1
  call void @show(i32 %value)
  call void @bump(ptr %cell)
  br label %exit
exit:
  ret void
}

; Overwrites the stack that earlier calls used, so that a stale read shows in a native run.
define void @scrub_stack() noinline nounwind {
  %junk = alloca [2048 x i8], align 16
  call void @llvm.memset.p0.i64(ptr %junk, i8 85, i64 2048, i1 true)
  ret void
}

define void @overwrite_and_free(ptr %frame, i64 %size) noinline nounwind {
entry:
  %elided = icmp eq ptr %frame, null
  br i1 %elided, label %exit, label %release
release:
  call void @llvm.memset.p0.i64(ptr %frame, i8 85, i64 %size, i1 true)
  call void @free(ptr %frame)
  br label %exit
exit:
  ret void
}

; A retcon allocator is not told the alignment, so this one gives the most that any frame asks for.
define ptr @allocate(i64 %size) nounwind {
  %padded = add i64 %size, 63
  %rounded = and i64 %padded, -64
  %memory = call ptr @aligned_alloc(i64 64, i64 %rounded)
  ret ptr %memory
}

; Throws its argument if that is a multiple of three.
define i32 @may_throw(i32 %value) {
entry:
  %rest = urem i32 %value, 3
  %throws = icmp eq i32 %rest, 0
  br i1 %throws, label %throw, label %exit
throw:
  %object = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %value, ptr %object, align 4
  call void @__cxa_throw(ptr %object, ptr @_ZTIi, ptr null)
  unreachable
exit:
  %result = add i32 %value, %rest
  ret i32 %result
}

; Throws its argument if that is a multiple of three.
define i32 @may_raise(i32 %value) {
entry:
  %object = alloca i32, align 4
  %rest = urem i32 %value, 3
  %throws = icmp eq i32 %rest, 0
  br i1 %throws, label %throw, label %exit
throw:
  store i32 %value, ptr %object, align 4
  call void @_CxxThrowException(ptr %object, ptr @_TI1H)
  unreachable
exit:
  %result = add i32 %value, %rest
  ret i32 %result
}

define void @await_and_show(ptr %awaiter, ptr %handle) nounwind {
  %value = load i32, ptr %awaiter, align 8
  call void @show(i32 %value)
  ret void
}

define void @await_and_resume(ptr %awaiter, ptr %handle) nounwind {
  call void @llvm.coro.resume(ptr %handle)
  ret void
}

define i1 @await_if_odd(ptr %awaiter, ptr %handle) nounwind {
  %value = load i32, ptr %awaiter, align 8
  %odd = trunc i32 %value to i1
  ret i1 %odd
}

; Transfers to the handle in the awaiter, or to nothing, and tells the driver whom to resume next.
define ptr @await_transfer(ptr %awaiter, ptr %handle) nounwind {
  %wanted = load ptr, ptr %awaiter, align 8
  %none = icmp eq ptr %wanted, null
  %noop = call ptr @llvm.coro.noop()
  %target = select i1 %none, ptr %noop, ptr %wanted
  store ptr %target, ptr @running, align 8
  ret ptr %target
}

define swiftcc void @park(ptr %continuation, i32 %value) nounwind {
  store ptr %continuation, ptr @parked, align 8
  call void @show(i32 %value)
  ret void
}

declare i32 @printf(ptr, ...) nounwind
declare ptr @malloc(i64) nounwind
declare ptr @aligned_alloc(i64, i64) nounwind
declare void @free(ptr) nounwind
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind
declare i32 @__CxxFrameHandler3(...)
declare void @_CxxThrowException(ptr, ptr) noreturn
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare token @llvm.coro.id.async(i32, i32, i32, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare i64 @llvm.coro.align.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare { i1, i32 } @llvm.coro.suspend.retcon.sl_i1i32s(...)
declare ptr @llvm.coro.prepare.retcon(ptr)
declare ptr @llvm.coro.prepare.async(ptr)
declare ptr @llvm.coro.async.resume()
declare { ptr, i32 } @llvm.coro.suspend.async.sl_p0i32s(i32, ptr, ptr, ...)
declare void @llvm.coro.await.suspend.void(ptr, ptr, ptr)
declare i1 @llvm.coro.await.suspend.bool(ptr, ptr, ptr)
declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
declare token @llvm.coro.alloca.alloc.i32(i32, i32)
declare ptr @llvm.coro.alloca.get(token)
declare void @llvm.coro.alloca.free(token)
declare ptr @llvm.coro.free(token, ptr)
declare token @llvm.coro.end.results(...)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.end.async(ptr, i1, ...)
declare i1 @llvm.coro.is_in_ramp()
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
declare ptr @llvm.coro.noop()
