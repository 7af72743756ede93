define i32 @f(ptr %a) !dbg !3 {
  %v = load i32, ptr %a, align 4, !dbg !6
    #dbg_value(i32 %v, !5, !DIExpression(), !6)
  ret i32 0, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!llvm.ident = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "first", scope: !3, file: !1, line: 2)
!6 = !DILocation(line: 2, column: 7, scope: !3)
!7 = !{!"clang"}
