; The sum of gcd(i, 2 * n) for i from 1 to n, by Euclid's algorithm.

define i32 @gcd_sum(i32 %n) {
entry:
  %twice = mul i32 2, %n
  br label %outer

outer:
  %i = phi i32 [ 1, %entry ], [ %i.next, %next ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %next ]
  %more = icmp uge i32 %n, %i
  br i1 %more, label %euclid, label %exit

euclid:
  %a = phi i32 [ %twice, %outer ], [ %b, %divide ]
  %b = phi i32 [ %i, %outer ], [ %rest, %divide ]
  %found = icmp ule i32 %b, 0
  br i1 %found, label %next, label %divide

divide:
  %rest = urem i32 %a, %b
  br label %euclid

next:
  %term = mul i32 %a, 1
  %sum.next = add i32 %sum, %term
  %i.next = sub i32 %i, -1
  br label %outer

exit:
  ret i32 %sum
}
