; What LLVM 22 reads and some older version does not.
/* a block
   comment */
@table = constant { [4 x ptr] } zeroinitializer, code_model "small"
@lanes = global <2 x i8> splat (i8 1)
@local = thread_local global i32 0
@0 = global i8 0
@2 = global ptr @0
@slot = global ptr getelementptr inbounds nuw inrange(-16, 16) ({ [4 x ptr] }, ptr @table, i32 0, i32 0, i32 2)

declare range(i32 0, 4) i32 @promises(ptr dead_on_unwind writable captures(none) initializes((0, 4), (8, 12)), ptr captures(address) dead_on_return, float nofpclass(nan inf), i8 noext) #0
declare void @errno() memory(argmem: read, errnomem: write)
declare void @target() memory(read, inaccessiblemem: none, target_mem0: write)
declare void @nothing() #1

define i32 @instructions(ptr %p, i32 %a, <2 x i8> %v, float %f) #2 !dbg !4 {
  %x = alloca i32, !DIAssignID !12
    #dbg_assign(i1 poison, !7, !DIExpression(), !12, ptr %x, !DIExpression(), !9)
    #dbg_value(!DIArgList(i32 %a, i32 1), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !9)
    #dbg_declare_value(i32 %a, !7, !DIExpression(), !9)
    #dbg_label(!10, !9)
  call void @llvm.lifetime.start.p0(ptr %x)
  %3 = or disjoint i32 %a, 1
  %7 = zext nneg i32 %3 to i64
  %8 = trunc nuw nsw i64 %7 to i8
  %9 = uitofp nneg i32 %a to float
  %10 = fpext nnan ninf float %f to double
  %11 = icmp samesign ult i32 %a, 3
  %12 = getelementptr nusw nuw i8, ptr %p, i64 1
  %13 = ptrtoaddr ptr %12 to i64
  %14 = add <2 x i8> %v, splat (i8 2)
  %15 = call ptr @llvm.threadlocal.address.p0(ptr @local), !dbg !9
  %16 = call range(i8 -1, 2) i8 @llvm.scmp.i8.i32(i32 %a, i32 noundef 3)
  %17 = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %17)
  call void (...) @llvm.fake.use(i8 %16)
  call void @llvm.lifetime.end.p0(ptr %x)
  br label %20
20:
  %21 = phi i32 [ %3, %0 ]
  ret i32 %21, !annotation !{!"kept"}
}

attributes #0 = { nocreateundeforpoison memory(argmem: readwrite) sanitize_type }
attributes #1 = { coro_elide_safe }
attributes #2 = { optdebug "frame-pointer"="non-leaf-no-reserve" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C_plus_plus, sourceLanguageVersion: 202002, file: !1, emissionKind: FullDebug, nameTableKind: Apple)
!1 = !DIFile(filename: "a.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "f", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !5, keyInstructions: true)
!5 = !{!7, !6, !10}
!6 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !4, entity: !11)
!7 = !DILocalVariable(name: "x", scope: !4, type: !8)
!8 = !DIBasicType(name: "_BitInt(31)", size: 32, dataSize: 31, encoding: DW_ATE_signed)
!9 = !DILocation(line: 1, column: 2, scope: !4, atomGroup: 1, atomRank: 2)
!10 = !DILabel(scope: !4, name: "l", file: !1, line: 1, column: 3, isArtificial: true, coroSuspendIdx: 0)
!11 = !DINamespace(name: "std", scope: null)
!12 = distinct !DIAssignID()
