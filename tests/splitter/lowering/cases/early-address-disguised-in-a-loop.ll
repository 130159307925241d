; A hashed address that is stored any number of times cannot be recognised again.
; ERROR: stores an address in a form that cannot be updated

declare i1 @use(ptr, ptr)

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i64
  %hash = alloca i64
  br label %loop
loop:
  %number = ptrtoint ptr %x to i64
  %hidden = mul i64 %number, 31
  store i64 %hidden, ptr %hash
  %again = call i1 @use(ptr null, ptr null)
  br i1 %again, label %loop, label %start
start:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  call i1 @use(ptr %x, ptr %hash)
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
