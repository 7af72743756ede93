; %i looks like 0 until the loop has been round once.
define i8 @counts(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %i
}

; Each of these picks one of several results, and its users have to agree on which.
define i32 @choices() {
  %frozen = freeze i32 undef
  %nan = fdiv float 0.0, 0.0
  %zero = fadd nsz float -0.0, -0.0
  %bits = bitcast float %nan to i32
  %sign = bitcast float %zero to i32
  %both = xor i32 %bits, %sign
  %r = add i32 %frozen, %both
  ret i32 %r
}

define i8 @never_runs() {
entry:
  ret i8 0
never:
  %self = add i8 %self, 1
  br label %never
}
