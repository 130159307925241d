; Every path destroys the coroutine whose ramp was inlined here, so its frame goes on the stack.
; PASSES: coro-early,function(coro-elide),coro-cleanup
; CHECK-LABEL: define void @caller(
; CHECK: %elided.frame = alloca [48 x i8], align 16
; CHECK: call fastcc void @g.resume(ptr %elided.frame)
; CHECK: call fastcc void @g.cleanup(ptr %elided.frame)

@g.resumers = private constant [3 x ptr] [ptr @g.resume, ptr @g.destroy, ptr @g.cleanup]

declare ptr @g()
declare fastcc void @g.resume(ptr align 16 dereferenceable(48))
declare fastcc void @g.destroy(ptr)
declare fastcc void @g.cleanup(ptr)

define void @caller(i1 %early) {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr @g, ptr @g.resumers)
  %allocates = call i1 @llvm.coro.alloc(token %id)
  br i1 %allocates, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %allocated = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %allocated, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}
