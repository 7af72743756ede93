declare void @anything()

define i8 @in_the_way(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  store i8 0, ptr %q
  %b = load i8, ptr %p
  call void @anything()
  %c = load i8, ptr %p
  store i16 0, ptr %p
  %d = load i8, ptr %p
  ret i8 %d
}

; The store is beside the load on one trip, and under it on the next.
define void @moving(ptr %start, i1 %again) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %v = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  store i8 %v, ptr %next
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i8 @neither_dominates(i8 %a, i1 %c) {
entry:
  %one = freeze i8 %a
  %other = freeze i8 %a
  br i1 %c, label %left, label %right
left:
  %x = add i8 %a, 1
  ret i8 %x
right:
  %y = add i8 %a, 1
  ret i8 %y
}
