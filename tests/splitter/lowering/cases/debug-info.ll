; Each clone has its own subprogram, finds variables through the frame's address, and describes the frame.
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK-SAME: !dbg [[RESUME:![0-9]+]]
; CHECK: store ptr %handle, ptr %frame.debug
; CHECK: #dbg_declare(ptr %frame.debug, [[X:![0-9]+]], !DIExpression(DW_OP_deref, DW_OP_plus_uconst, 16),
; CHECK: #dbg_value(ptr %handle, !{{[0-9]+}}, !DIExpression(DW_OP_plus_uconst, 24, DW_OP_deref),
; CHECK: !DIDerivedType(tag: DW_TAG_member, name: "__resume_fn"
; CHECK: !DIDerivedType(tag: DW_TAG_member, name: "x", {{.*}} offset: 128
; CHECK: !DILocalVariable(name: "__coro_frame"
; CHECK: [[RESUME]] = distinct !DISubprogram(name: "f", linkageName: "_Z1fl.resume"
; CHECK: [[X]] = !DILocalVariable(name: "x", scope: [[RESUME]]

declare void @use(ptr, i64)

define ptr @f(i64 %n) presplitcoroutine !dbg !3 {
entry:
  %x = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
    #dbg_declare(ptr %x, !5, !DIExpression(), !8)
  %to.body = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %to.body, label %leave [ i8 0, label %body  i8 1, label %release ]
body:
    #dbg_value(i64 %n, !6, !DIExpression(), !8)
  call void @use(ptr %x, i64 %n), !dbg !8
  br label %release
release:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.cpp", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", linkageName: "_Z1fl", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "x", scope: !3, file: !1, line: 2, type: !7)
!6 = !DILocalVariable(name: "n", arg: 1, scope: !3, file: !1, line: 1, type: !7)
!7 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!8 = !DILocation(line: 2, column: 3, scope: !3)
