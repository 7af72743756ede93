; int total(int *a, int n) { int s = 0, i = 0; do s += a[i]; while (++i < n); return s; }
define i32 @total(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %p = getelementptr i32, ptr %a, i32 %i
  %v = load i32, ptr %p
  %t = add nsw i32 %s, %v
  %spare = mul i32 %v, 2
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
