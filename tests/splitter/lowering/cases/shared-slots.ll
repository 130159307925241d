; Locals that are never alive together share a slot; one that overlaps both does not.
; PASSES: coro-early,cgscc(coro-split<reuse-storage>),coro-cleanup
; PRINTS: 1 2 3
; CHECK: %f.Frame = type { ptr, ptr, [4 x i64], i64, i1 }

define ptr @f() presplitcoroutine {
entry:
  %small = alloca i64
  %large = alloca [4 x i64]
  %lasting = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %lasting)
  store i64 3, ptr %lasting
  call void @llvm.lifetime.start.p0(ptr %small)
  store i64 1, ptr %small
  %to.first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.first, label %leave [ i8 0, label %first  i8 1, label %release ]
first:
  %one = load i64, ptr %small
  call void @show(i64 %one)
  call void @llvm.lifetime.end.p0(ptr %small)
  call void @llvm.lifetime.start.p0(ptr %large)
  store i64 2, ptr %large
  %to.second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.second, label %leave [ i8 0, label %second  i8 1, label %release ]
second:
  %two = load i64, ptr %large
  call void @show(i64 %two)
  call void @llvm.lifetime.end.p0(ptr %large)
  %three = load i64, ptr %lasting
  call void @show(i64 %three)
  call void @llvm.lifetime.end.p0(ptr %lasting)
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
  %handle = call ptr @f()
  call void @resume(ptr %handle)
  call void @resume(ptr %handle)
  ret i32 0
}
