; Each round tells one more pair apart, so hope has to give out. No pair is equal.
define i8 @chain(i8 %n) {
entry:
  br label %loop
loop:
  %t = phi i8 [ 0, %entry ], [ %u, %loop ]
  %a0 = phi i8 [ 0, %entry ], [ %a1, %loop ]
  %b0 = phi i8 [ 0, %entry ], [ %b1, %loop ]
  %a1 = phi i8 [ 0, %entry ], [ %a2, %loop ]
  %b1 = phi i8 [ 0, %entry ], [ %b2, %loop ]
  %a2 = phi i8 [ 0, %entry ], [ %a3, %loop ]
  %b2 = phi i8 [ 0, %entry ], [ %b3, %loop ]
  %a3 = phi i8 [ 0, %entry ], [ %a4, %loop ]
  %b3 = phi i8 [ 0, %entry ], [ %b4, %loop ]
  %a4 = phi i8 [ 0, %entry ], [ %a5, %loop ]
  %b4 = phi i8 [ 0, %entry ], [ %b5, %loop ]
  %a5 = phi i8 [ 0, %entry ], [ %a6, %loop ]
  %b5 = phi i8 [ 0, %entry ], [ %b6, %loop ]
  %a6 = phi i8 [ 0, %entry ], [ %a7, %loop ]
  %b6 = phi i8 [ 0, %entry ], [ %b7, %loop ]
  %a7 = phi i8 [ 0, %entry ], [ %a8, %loop ]
  %b7 = phi i8 [ 0, %entry ], [ %b8, %loop ]
  %a8 = phi i8 [ 0, %entry ], [ %a9, %loop ]
  %b8 = phi i8 [ 0, %entry ], [ %b9, %loop ]
  %a9 = phi i8 [ 0, %entry ], [ 1, %loop ]
  %b9 = phi i8 [ 0, %entry ], [ 2, %loop ]
  %u = add i8 %t, 1
  %more = icmp ult i8 %u, %n
  br i1 %more, label %loop, label %done
done:
  %r = sub i8 %a0, %b0
  ret i8 %r
}
