; Stored on one path only, at a variable place in the caller's memory; and in a loop, all over a global.
; PRINTS: 31 31 7 31
; CHECK: %stored

@seven = global i64 7
@everywhere = global [4 x ptr] zeroinitializer
@theirs = global [2 x ptr] [ptr @seven, ptr @seven]

define ptr @f(ptr %table, i64 %position, i1 %publishes) presplitcoroutine {
entry:
  %x = alloca i64
  br i1 %publishes, label %publish, label %fill
publish:
  %place = getelementptr ptr, ptr %table, i64 %position
  store ptr %x, ptr %place
  br label %fill
fill:
  %count = phi i64 [ 0, %entry ], [ 0, %publish ], [ %next, %fill ]
  %cell = getelementptr ptr, ptr @everywhere, i64 %count
  store ptr %x, ptr %cell
  %next = add i64 %count, 1
  %is.full = icmp eq i64 %next, 4
  br i1 %is.full, label %start, label %fill
start:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i64 31, ptr %x
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %in.table = getelementptr ptr, ptr %table, i64 %position
  %from.table = load ptr, ptr %in.table
  %first = load i64, ptr %from.table
  call void @show(i64 %first)
  %from.global = load ptr, ptr getelementptr (ptr, ptr @everywhere, i64 3)
  %second = load i64, ptr %from.global
  call void @show(i64 %second)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle1 = call ptr @f(ptr @theirs, i64 1, i1 true)
  call void @resume(ptr %handle1)
  %handle2 = call ptr @f(ptr @theirs, i64 0, i1 false)
  call void @resume(ptr %handle2)
  ret i32 0
}
