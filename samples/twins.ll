; Two counters that move together, and three loads of one variable.
@g = global i8 0
@h = global i8 0

define i8 @f(i8 %n, ptr %p) {
entry:
  %a = load i8, ptr @g
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i1, %loop ]
  %j = phi i8 [ 0, %entry ], [ %j1, %loop ]
  %k = phi i8 [ 0, %entry ], [ %k1, %loop ]
  %i1 = add i8 %i, 1
  %j1 = add i8 1, %j
  %k1 = add i8 %k, %a
  store i8 %k, ptr @h
  %more = icmp ult i8 %i1, %n
  br i1 %more, label %loop, label %done
done:
  %b = load i8, ptr @g
  store i8 %j1, ptr %p
  %c = load i8, ptr @g
  %sum = add i8 %b, %c
  ret i8 %sum
}
