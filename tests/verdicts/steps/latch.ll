; Once %latch is gone, the branch in %head is a latch, and its promise starts to count.
define void @f(i1 noundef %c, i1 noundef %d) {
entry:
  br i1 %d, label %head, label %exit
head:
  br i1 %c, label %latch, label %exit, !llvm.loop !0
latch:
  br label %head
exit:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
