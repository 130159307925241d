; Addresses that do not lie within their locals: one hashed and stored, and one merged by a phi.
; PRINTS: 11 22 11 11
; CHECK: %edge = phi i32

define ptr @f(i1 %choice) presplitcoroutine {
entry:
  %x = alloca i64
  %y = alloca i64
  %hash = alloca i64
  %number = ptrtoint ptr %x to i64
  %hidden = xor i64 %number, 6148914691236517205
  store i64 %hidden, ptr %hash
  %before.x = getelementptr i64, ptr %x, i64 -1
  br i1 %choice, label %other, label %start
other:
  %before.y = getelementptr i64, ptr %y, i64 -1
  br label %start
start:
  %before = phi ptr [ %before.x, %entry ], [ %before.y, %other ]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i64 11, ptr %x
  store i64 22, ptr %y
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  %loaded = load i64, ptr %hash
  %revealed = xor i64 %loaded, 6148914691236517205
  %address = inttoptr i64 %revealed to ptr
  %first = load i64, ptr %address
  call void @show(i64 %first)
  %chosen = getelementptr i64, ptr %before, i64 1
  %second = load i64, ptr %chosen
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
  %handle1 = call ptr @f(i1 true)
  call void @resume(ptr %handle1)
  %handle2 = call ptr @f(i1 false)
  call void @resume(ptr %handle2)
  ret i32 0
}
