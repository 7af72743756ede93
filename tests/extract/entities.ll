; One of each kind of entity that @chosen needs, and one that it does not.
source_filename = "unrelated.c"
target triple = "x86_64-unknown-linux-gnu"
module asm "# unrelated"

%inner = type { i8 }
%pair = type { i32, %inner }
%unrelated = type { i64 }

$chosen = comdat any
$"shared group" = comdat any
$unrelated = comdat any

@0 = private constant [9 x i8] c"unrelated"
@1 = private constant [6 x i8] c"needed"
@table = global [2 x ptr] [ptr @1, ptr blockaddress(@jumps, %target)], comdat($"shared group")
@second_name = alias i8, ptr @table
@indirect = global i8 1
@unrelated_data = global %unrelated zeroinitializer, !dbg !10
@other_name = alias void (), ptr @aliased
@picked = ifunc void (), ptr @resolver

define linkonce_odr i32 @chosen(ptr %p) #0 comdat !dbg !4 {
  %a = call fastcc i32 @callee(%pair zeroinitializer, ptr byval(%pair) %p), !dbg !6
  call void @other_name()
  call void @picked()
  store ptr @second_name, ptr %p
  ret i32 %a
}

define internal fastcc i32 @callee(%pair %value, ptr byval(%pair) %p) #1 section "s" personality ptr @handler {
  store i8 0, ptr @indirect
  ret i32 0
}

define void @aliased() {
  ret void
}

define ptr @resolver() {
  ret ptr @aliased
}

define void @jumps() {
  br label %target
target:
  ret void
}

define void @unrelated() #2 comdat {
  call i32 @chosen(ptr @0)
  ret void
}

declare i32 @handler(...)

attributes #0 = { nounwind }
attributes #1 = { noinline }
attributes #2 = { "unrelated" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !30}
!llvm.ident = !{!3}
!annotations = !{!20, !21}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug, globals: !9)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{!"unrelated"}
!4 = distinct !DISubprogram(name: "chosen", file: !1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = !DILocation(line: 1, scope: !4)
!9 = !{!10}
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "unrelated_data", scope: !0, type: !12, isDefinition: true)
!12 = !DIBasicType(name: "unrelated", size: 64)
!20 = !{ptr @chosen, !"kernel"}
!21 = !{ptr @unrelated, !"kernel"}
!30 = !{i32 5, !"CG Profile", !31}
!31 = !{!32}
!32 = !{ptr @unrelated, ptr @chosen, i64 1}
