; x to the power n + 1, plus k. Four values are live in the loop.
define i64 @power(i64 %x, i64 %n, i64 %k) {
entry:
  br label %loop
loop:
  %p = phi i64 [ %x, %entry ], [ %q, %loop ]
  %i = phi i64 [ %n, %entry ], [ %j, %loop ]
  %q = mul i64 %p, %x
  %j = add i64 %i, -1
  %more = icmp sgt i64 %j, 0
  br i1 %more, label %loop, label %done
done:
  %r = add i64 %q, %k
  ret i64 %r
}
