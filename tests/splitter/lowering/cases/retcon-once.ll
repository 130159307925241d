; The frame fits in the buffer, and the continuation returns coro.end's results.
; PRINTS: 42
; CHECK-NOT: call ptr @malloc
; CHECK: define internal i64 @f.resume.0(
; CHECK-NOT: call void @free

declare i64 @prototype(ptr, i64)

define ptr @f(ptr %buffer, i64 %n) {
entry:
  %id = call token @llvm.coro.id.retcon.once(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %given = call i64 (...) @llvm.coro.suspend.retcon.i64()
  %product = mul i64 %n, %given
  %results = call token (...) @llvm.coro.end.results(i64 %product)
  call void @llvm.coro.end(ptr %handle, i1 false, token %results)
  unreachable
}

define i32 @main() {
  %buffer = alloca i64
  %continuation = call ptr @f(ptr %buffer, i64 6)
  call void @scrub()
  %result = call i64 %continuation(ptr %buffer, i64 7)
  call void @show(i64 %result)
  ret i32 0
}
