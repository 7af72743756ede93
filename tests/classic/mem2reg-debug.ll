; The declaration of w computes with the address, so no value can describe it.
define i32 @f(i1 %c, i32 %x) !dbg !3 {
entry:
  %v = alloca i32
    #dbg_declare(ptr %v, !5, !DIExpression(), !7)
    #dbg_declare(ptr %v, !8, !DIExpression(DW_OP_plus_uconst, 4), !7)
  store i32 0, ptr %v
  br i1 %c, label %then, label %join
then:
  store i32 %x, ptr %v
  br label %join
join:
  %r = load i32, ptr %v
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, file: !1, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
!8 = !DILocalVariable(name: "w", scope: !3, file: !1, type: !6)
