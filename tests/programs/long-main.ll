; `main` runs for longer than any input of the search may, and no prover follows its variable into a register.
@sum = internal global i32 0

define i32 @main() {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr @sum
  %new = xor i32 %old, %i
  store i32 %new, ptr @sum
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 250000
  br i1 %more, label %loop, label %exit

exit:
  %result = load i32, ptr @sum
  ret i32 %result
}
