; x changes only if it is not 1, and it starts as 1. Only an optimist finds that out.
define i32 @optimist(i32 %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = icmp ne i32 %x, 1
  br i1 %odd, label %change, label %latch
change:
  br label %latch
latch:
  %y = phi i32 [ 2, %change ], [ %x, %loop ]
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  %answer = mul i32 %y, 42
  ret i32 %answer
}
