; Every instruction, and the kinds of constant, name and type that the reader tells apart.

%pair = type { i32, ptr }
%"odd name" = type <{ i8, [2 x %pair] }>
%x = type { i64 }

$group = comdat any

@text = private unnamed_addr constant [6 x i8] c"a;b\22{\00", align 1
@"with space" = thread_local(initialexec) global %pair { i32 -1, ptr getelementptr (i8, ptr @text, i64 1) }
@far = addrspace(1) global i128 u0xFFFFFFFFFFFFFFFFFF
@other = alias i8, ptr @text

declare i32 @personality(...)
declare cc0 noundef i32 @callee(ptr byval(%pair) align 8, ...) #0

define { i32, ptr } @arithmetic(i32 %0, float %f, <4 x i32> %v, i32) comdat($group) align 16 {
  %3 = add nuw nsw i32 %0, %1
  sub i32 %3, 1
  %x = udiv exact i32 %4, 2
  %"quoted name" = fneg fast float %f
  %a$b = fadd nnan float %"quoted name", 0x36A0000000000000
  %less = fcmp olt float %a$b, 1.000000e+00
  %lanes = icmp eq <4 x i32> %v, splat (i32 1)
  %chosen = select i1 %less, i32 %x, i32 poison
  %wide = zext nneg i32 %chosen to i64
  %frozen = freeze i64 %wide
  %lane = extractelement <4 x i1> %lanes, i32 0
  %set = insertelement <4 x i32> %v, i32 %x, i64 %frozen
  %mixed = shufflevector <4 x i32> %set, <4 x i32> undef, <2 x i32> <i32 0, i32 5>
  %made = insertvalue { i32, ptr } zeroinitializer, i32 %x, 0
  %deep = extractvalue %"odd name" undef, 1, 0, 1
  switch i32 %x, label %5 [
    i32 0, label %"two words"
    i32 1, label %5
  ]

5:
  br label %"two words"

"two words":
  %merged = phi ptr [ null, %2 ], [ %deep, %5 ]
  ret { i32, ptr } %made
}

define void @memory(ptr %p, i64 %n, ...) section "a}b" {
entry:
  %x = alloca %x, align 8
  %many = alloca i8, i64 %n, align 16, !note !0
  %field = getelementptr inbounds nuw %x, ptr %x, i32 0, i32 0
  %value = load atomic volatile i64, ptr %field syncscope("singlethread") acquire, align 8, !note !0
  store i128 1, ptr addrspace(1) @far
  %old = cmpxchg weak ptr %p, i64 %value, i64 1 acq_rel monotonic
  %sum = atomicrmw add ptr %p, i32 1 seq_cst, align 4
  fence release
  %next = va_arg ptr %p, i32
  %result = tail call cc0 noundef i32 (ptr, ...) @callee(ptr byval(%pair) align 8 %p, i32 %next) #0 [ "deopt"(i32 1) ]
  call void asm sideeffect "nop # %0, !1 ; @x", ""()
  callbr void asm "", "!i"() to label %jump [label %end]

jump:
  indirectbr ptr blockaddress(@memory, %end), [label %end]

end:
  unreachable
}

define void @landing() personality ptr @personality {
entry:
  invoke void @landing()
          to label %done unwind label %pad

pad:
  %exception = landingpad { ptr, i32 }
          cleanup
          catch ptr @text
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %exception

done:
  ret void
}

define void @funclets() personality ptr @personality {
entry:
  invoke void @funclets()
          to label %done unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:
  %caught = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %caught to label %done

cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

done:
  ret void
}

attributes #0 = { memory(argmem: read) "key"="}" alignstack=16 }

!0 = !{!"define void @not.a.function() {"}
