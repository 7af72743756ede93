; The sum of the numbers below n, as a front end writes it: every variable is in memory.
define i32 @sum_below(i32 %n) {
entry:
  %i = alloca i32
  %sum = alloca i32
  store i32 %n, ptr %i
  store i32 0, ptr %sum
  br label %loop
loop:
  %left = load i32, ptr %i
  %more = icmp sgt i32 %left, 0
  br i1 %more, label %body, label %done
body:
  %next = sub i32 %left, 1
  store i32 %next, ptr %i
  %old = load i32, ptr %sum
  %new = add i32 %old, %next
  store i32 %new, ptr %sum
  br label %loop
done:
  %result = load i32, ptr %sum
  ret i32 %result
}
