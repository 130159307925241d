; Addresses from before coro.begin follow their locals: by a variable offset, through a select, an aggregate and
; integer arithmetic that hides the address, and one past the end through a phi.
; PRINTS: 11 12 13 14
; CHECK-LABEL: define ptr @f(
; CHECK: %edge = phi i32

define ptr @f(i1 %which, i64 %position) presplitcoroutine {
entry:
  %a = alloca [2 x i64]
  %b = alloca [2 x i64]
  %promise = alloca i64
  %element = getelementptr i64, ptr %b, i64 %position
  %chosen = select i1 %which, ptr %promise, ptr %b
  %pair = insertvalue { i32, ptr } poison, ptr %chosen, 1
  %number = ptrtoint ptr %a to i64
  %hidden = xor i64 %number, 12345
  %a.end = getelementptr i64, ptr %a, i64 2
  br i1 %which, label %taken, label %begin
taken:
  br label %begin
begin:
  %end = phi ptr [ %a.end, %taken ], [ %b, %entry ]
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %b.last = getelementptr i64, ptr %b, i64 1
  store i64 11, ptr %b.last
  store i64 12, ptr %promise
  store i64 13, ptr %a
  %a.last = getelementptr i64, ptr %a, i64 1
  store i64 14, ptr %a.last
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %first = load i64, ptr %element
  call void @show(i64 %first)
  %member = extractvalue { i32, ptr } %pair, 1
  %second = load i64, ptr %member
  call void @show(i64 %second)
  %revealed = xor i64 %hidden, 12345
  %pointer = inttoptr i64 %revealed to ptr
  %third = load i64, ptr %pointer
  call void @show(i64 %third)
  %last = getelementptr i64, ptr %end, i64 -1
  %fourth = load i64, ptr %last
  call void @show(i64 %fourth)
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
  %handle = call ptr @f(i1 true, i64 1)
  call void @resume(ptr %handle)
  ret i32 0
}
