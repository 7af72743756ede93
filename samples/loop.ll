; Counts the steps of the Collatz sequence from n down to 1.

define i32 @collatz(i32 %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %n, %entry ], [ %y, %join ]
  %i = phi i32 [ 0, %entry ], [ %j, %join ]
  %low = trunc i32 %x to i1
  br i1 %low, label %odd, label %even
odd:
  %t = mul i32 %x, 3
  %up = add i32 %t, 1
  br label %join
even:
  %half = lshr i32 %x, 1
  br label %join
join:
  %y = phi i32 [ %up, %odd ], [ %half, %even ]
  %j = add i32 %i, 1
  %more = icmp ugt i32 %y, 1
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %j
}
