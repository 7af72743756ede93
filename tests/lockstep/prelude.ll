target datalayout = "e-i64:64"
@g = global [4 x i32] zeroinitializer, align 4
declare void @effect()
declare void @use(i32)
declare void @take(ptr)
declare i32 @peek(ptr) nounwind willreturn memory(read)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.assume(i1)
declare i32 @personality(...)
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"short", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{!"llvm.loop.mustprogress"}
!8 = distinct !{!8, !7}
!9 = !{}
!10 = !{i32 0, i32 10}
!11 = !{!"another root"}
!12 = !{!"other", !11, i64 0}
!13 = !{!12, !12, i64 0}
