; As in LLVM, nothing runs after a store to no address, or after an invoke that does not return.
; CHECK: %f.Frame = type { ptr, ptr, i1 }

declare void @raise() noreturn

define ptr @f(i64 %first, i64 %second) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
  invoke void @raise() to label %returned unwind label %raised
returned:
  call void @show(i64 %first)
  br label %release
raised:
  %exception = landingpad { ptr, i32 } cleanup
  store i64 0, ptr undef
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
