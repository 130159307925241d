; One path returns with the coroutine alive, so its frame stays on the heap.
; PASSES: coro-early,function(coro-elide),coro-cleanup
; CHECK-LABEL: define void @caller(
; CHECK-NOT: alloca [
; CHECK: call fastcc void @g.resume(
; CHECK: call fastcc void @g.destroy(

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
  br i1 %early, label %done, label %destroy
destroy:
  call void @llvm.coro.destroy(ptr %handle)
  br label %done
done:
  ret void
}
