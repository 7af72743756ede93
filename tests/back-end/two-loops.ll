; loop-reduce makes one step for each loop.
target triple = "x86_64-unknown-linux-gnu"

define void @fill(ptr %first, ptr %second) {
entry:
  br label %one

one:
  %i = phi i64 [ 0, %entry ], [ %i.next, %one ]
  %p = getelementptr [3 x i32], ptr %first, i64 %i
  store i32 1, ptr %p
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 4
  br i1 %more, label %one, label %between

between:
  br label %two

two:
  %j = phi i64 [ 0, %between ], [ %j.next, %two ]
  %q = getelementptr [5 x i32], ptr %second, i64 %j
  store i32 2, ptr %q
  %j.next = add i64 %j, 1
  %again = icmp ult i64 %j.next, 3
  br i1 %again, label %two, label %exit

exit:
  ret void
}
