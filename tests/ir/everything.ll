; Every instruction and kind of constant, spelled as LLVM 22 prints it.
source_filename = "everything.c"
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".globl marker"

%pair = type { i32, ptr }
%packed = type <{ i8, i64 }>
%hidden = type opaque

$shared = comdat any

@text = private unnamed_addr constant [4 x i8] c"a\0A\22\00", align 1
@table = global [2 x %pair] [%pair { i32 1, ptr @text }, %pair zeroinitializer], section "data", align 8
@shared = linkonce_odr thread_local(initialexec) global i128 -170141183460469231731687303715884105728, comdat
@outside = external addrspace(1) global %hidden
@resume = global ptr blockaddress(@jumps, %2)
@other_name = alias i8, getelementptr inbounds (i8, ptr @text, i64 1)

declare i32 @printf(ptr noundef captures(none), ...)
declare i32 @personality(...)
declare void @may_throw()

define <2 x i1> @arithmetic(i32 %a, i32 %"b c", double %x, <2 x float> %v) {
  %1 = add nuw nsw i32 %a, -1
  %2 = udiv exact i32 %1, %"b c"
  %3 = or disjoint i32 %2, 4
  %4 = trunc nuw i32 %3 to i8
  %5 = zext nneg i8 %4 to i300
  %6 = mul i300 %5, -1018517988167243043134222844204689080525734196832968125318070224677190649881668353091698688
  %7 = icmp samesign ult i32 %a, ptrtoint (ptr @text to i32)
  %8 = fadd fast double %x, 1.500000e+00
  %9 = fmul nnan nsz double %8, 0x3FD5555555555555
  %10 = fneg <2 x float> %v
  %11 = select i1 %7, <2 x float> %10, <2 x float> <float 0x7FF8000000000000, float -0.000000e+00>
  %12 = fpext half 0xH3C00 to fp128
  %13 = fsub fp128 %12, 0xL00000000000000003FFF000000000000
  %14 = fptosi x86_fp80 0xK3FFF8000000000000000 to i32
  %15 = freeze i32 undef
  %16 = extractelement <2 x float> %11, i64 0
  %17 = insertelement <2 x float> poison, float %16, i32 1
  %18 = shufflevector <2 x float> %17, <2 x float> zeroinitializer, <2 x i32> <i32 1, i32 poison>
  %19 = fcmp olt <2 x float> %18, splat (float 1.000000e+00)
  ret <2 x i1> %19
}

define i32 @memory(ptr %p, i64 %n) {
entry:
  %slots = alloca %pair, i64 %n, align 8
  %field = getelementptr inbounds nuw %pair, ptr %slots, i64 1, i32 0
  store %packed <{ i8 1, i64 2 }>, ptr %p, align 1
  store atomic volatile i32 0, ptr %field syncscope("singlethread") release, align 4
  %seen = load i32, ptr %field, align 4, !range !5, !noundef !6
  %swap = cmpxchg weak ptr %p, i32 %seen, i32 1 acq_rel monotonic, align 4
  %old = atomicrmw umax ptr %p, i32 7 seq_cst, align 4
  fence acquire
  %both = insertvalue { i32, i1 } %swap, i32 %old, 0
  %first = extractvalue { i32, i1 } %both, 0
  %address = ptrtoaddr ptr %p to i64
  %near = addrspacecast ptr addrspace(1) @outside to ptr
  %next = va_arg ptr %p, i32
  ret i32 %first
}

define void @jumps(i32 %0) !dbg !3 {
  switch i32 %0, label %2 [
    i32 0, label %4
    i32 1, label %4
  ]

2:                                                ; preds = %2, %1
  %3 = phi i32 [ 0, %1 ], [ %0, %2 ]
    #dbg_value(i32 %3, !4, !DIExpression(DW_OP_plus_uconst, 1), !7)
    #dbg_value(!DIArgList(i32 %3, i32 1), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !7)
  indirectbr ptr blockaddress(@jumps, %2), [label %2, label %4]

4:                                                ; preds = %2, %1, %1
  callbr void asm sideeffect "jmp ${0:l}", "!i"()
          to label %5 [label %6]

5:                                                ; preds = %4
  %count = tail call noundef i32 (ptr, ...) @printf(ptr nonnull dereferenceable(1) @text, i32 %0) #0 [ "note"(i32 %0), "empty"() ], !dbg !7
  ret void

6:                                                ; preds = %4
  unreachable
}

define void @forwards(ptr %this, ...) {
  musttail call void (ptr, ...) %this(ptr %this, ...)
  ret void
}

define void @itanium() personality ptr @personality {
entry:
  invoke fastcc void @may_throw()
          to label %fine unwind label %caught

fine:                                             ; preds = %entry
  ret void

caught:                                           ; preds = %entry
  %thrown = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @text]
  resume { ptr, i32 } %thrown
}

define void @windows() personality ptr @personality {
entry:
  invoke void @may_throw()
          to label %fine unwind label %dispatch

dispatch:                                         ; preds = %entry
  %choice = catchswitch within none [label %handler] unwind label %tidy

handler:                                          ; preds = %dispatch
  %pad = catchpad within %choice [ptr null, i32 64]
  catchret from %pad to label %fine

tidy:                                             ; preds = %dispatch
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind to caller

fine:                                             ; preds = %handler, %entry
  ret void
}

attributes #0 = { nounwind memory(read, argmem: readwrite) "no-builtins" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "everything.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "jumps", file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !{i32 0, i32 10}
!6 = !{}
!7 = !DILocation(line: 2, scope: !3)
