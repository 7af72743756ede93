declare void @anything()
declare void @see(i8)

; The twin of %i1 may wrap, so %i1 loses nsw in the step that merges the phis.
define i8 @counters(i8 %start) {
entry:
  br label %loop
loop:
  %n = phi i2 [ 0, %entry ], [ %m, %loop ]
  %i = phi i8 [ %start, %entry ], [ %i1, %loop ]
  %j = phi i8 [ %j1, %loop ], [ %start, %entry ]
  %j1 = add i8 1, %j
  %i1 = add nsw i8 %i, 1
  %m = add i2 %n, 1
  %more = icmp ne i2 %m, 0
  br i1 %more, label %loop, label %done
done:
  ret i8 %j
}

define i8 @flags(i8 %a, i8 %b) {
  %x = add nsw i8 %a, %b
  %p = shl i8 %x, 1
  %y = add i8 %b, %a
  %q = shl i8 %y, 1
  %less = icmp slt i8 %a, %b
  %greater = icmp sgt i8 %b, %a
  %r = select i1 %greater, i8 %q, i8 0
  ret i8 %r
}

; No call or pointer can reach a slot whose address goes nowhere.
define i8 @private(i8 %a, i64 %i, ptr %p, i1 %c) {
entry:
  %slot = alloca [4 x i8]
  %at = getelementptr i8, ptr %slot, i64 %i
  store i8 %a, ptr %at
  br i1 %c, label %then, label %join
then:
  call void @anything()
  store i8 0, ptr %p
  br label %join
join:
  %again = getelementptr i8, ptr %slot, i64 %i
  %v = load i8, ptr %again
  %x = add i8 %v, 1
  %y = add i8 %a, 1
  %r = mul i8 %x, %y
  ret i8 %r
}

define i32 @apart(ptr %p, ptr %f) {
  %a = load i32, ptr %p, !tbaa !0, !range !5
  %next = getelementptr i32, ptr %p, i64 1
  store i32 0, ptr %next
  store float 0.0, ptr %f, !tbaa !1
  %b = load i32, ptr %p, !tbaa !0
  ret i32 %b
}

!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"float", !4, i64 0}
!4 = !{!"root"}
!5 = !{i32 0, i32 2}
