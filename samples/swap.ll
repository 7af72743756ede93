; Swaps %a and %b on each trip, until they are in order.
define i64 @smaller(i64 %x, i64 %y) {
entry:
  br label %loop
loop:
  %a = phi i64 [ %x, %entry ], [ %b, %loop ]
  %b = phi i64 [ %y, %entry ], [ %a, %loop ]
  %again = icmp sgt i64 %a, %b
  br i1 %again, label %loop, label %done
done:
  ret i64 %a
}
