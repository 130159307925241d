; The frame does not fit in the buffer, so it is allocated. coro.alloca memory that crosses a suspend is too.
; PRINTS: 10 13 17 10
; CHECK-LABEL: define { ptr, i64 } @f(
; CHECK: call ptr @malloc(i64 16)
; CHECK: call ptr @malloc(i64 %start)
; CHECK-LABEL: define internal { ptr, i64 } @f.resume.0(ptr noalias noundef nonnull align 8 dereferenceable(8) %{{.*}}, i64 %{{.*}})
; CHECK: alloca i8, i64 16, align 8

declare { ptr, i64 } @prototype(ptr, i64)

define { ptr, i64 } @f(ptr %buffer, i64 %start) {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %lasting = call token @llvm.coro.alloca.alloc.i64(i64 %start, i32 8)
  %memory = call ptr @llvm.coro.alloca.get(token %lasting)
  store i64 %start, ptr %memory
  br label %loop
loop:
  %sum = phi i64 [ %start, %entry ], [ %next, %loop ]
  %step = call i64 (...) @llvm.coro.suspend.retcon.i64(i64 %sum)
  %next = add i64 %sum, %step
  %stops = icmp eq i64 %step, 0
  br i1 %stops, label %end, label %loop
end:
  %brief = call token @llvm.coro.alloca.alloc.i64(i64 16, i32 8)
  %scratch = call ptr @llvm.coro.alloca.get(token %brief)
  call void @llvm.memcpy.p0.p0.i64(ptr %scratch, ptr %memory, i64 8, i1 false)
  %kept = load i64, ptr %scratch
  call void @show(i64 %kept)
  call void @llvm.coro.alloca.free(token %brief)
  call void @llvm.coro.alloca.free(token %lasting)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

define { ptr, i64 } @step({ ptr, i64 } %yielded, ptr %buffer, i64 %step) {
  %value = extractvalue { ptr, i64 } %yielded, 1
  call void @show(i64 %value)
  call void @scrub()
  %continuation = extractvalue { ptr, i64 } %yielded, 0
  %next = call { ptr, i64 } %continuation(ptr %buffer, i64 %step)
  ret { ptr, i64 } %next
}

define i32 @main() {
  %buffer = alloca ptr
  %first = call { ptr, i64 } @f(ptr %buffer, i64 10)
  %second = call { ptr, i64 } @step({ ptr, i64 } %first, ptr %buffer, i64 3)
  %third = call { ptr, i64 } @step({ ptr, i64 } %second, ptr %buffer, i64 4)
  %last = call { ptr, i64 } @step({ ptr, i64 } %third, ptr %buffer, i64 0)
  ret i32 0
}
