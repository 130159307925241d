; What LLVM 15 reads and some newer version does not, or reads with another meaning.
%pair = type { i8*, void (%pair*)* }
@byte = global i8 0
@table = constant { [4 x i8*] } zeroinitializer
@slot = global i8** getelementptr inbounds ({ [4 x i8*] }, { [4 x i8*] }* @table, i32 0, inrange i32 0, i32 2)

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) argmemonly
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)
declare void @take(i64, i8 addrspace(1)*, <2 x i32*>)

define i64 @instructions(i1 %c) !dbg !4 {
  %x = alloca %pair
  %bytes = bitcast %pair* %x to i8*
  call void @llvm.lifetime.start.p0i8(i64 16, i8* nonnull %bytes)
  call void @llvm.dbg.declare(metadata %pair* %x, metadata !5, metadata !DIExpression()), !dbg !6
  call void @llvm.dbg.addr(metadata %pair* %x, metadata !5, metadata !DIExpression()), !dbg !6
  call void @take(i64 zext (i8 ptrtoint (i8* @byte to i8) to i64), i8 addrspace(1)* null, <2 x i32*> zeroinitializer)
  store i8 1, i8* getelementptr (i8, i8* @byte, i64 and (i64 mul nuw (i64 ptrtoint (i8* @byte to i64), i64 3), i64 0))
  call void @llvm.lifetime.end.p0i8(i64 16, i8* %bytes)
  br i1 icmp ult (i8* @byte, i8* inttoptr (i64 9 to i8*)), label %done, label %done
done:
  %r = phi i64 [ shl (i64 ptrtoint (i8* @byte to i64), i64 1), %0 ], [ shl (i64 ptrtoint (i8* @byte to i64), i64 1), %0 ]
  ret i64 select (i1 icmp ugt (i8* @byte, i8* inttoptr (i64 9 to i8*)), i64 1, i64 2)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "operator*", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocalVariable(name: "x", scope: !4)
!6 = !DILocation(line: 1, scope: !4)
