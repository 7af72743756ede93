; i = 0; do a[i] = 7 * i + 3; while (++i < n);
define void @fill(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %t = mul i64 %i, 7
  %v = add i64 %t, 3
  %p = getelementptr i64, ptr %a, i64 %i
  store i64 %v, ptr %p
  %j = add i64 %i, 1
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
