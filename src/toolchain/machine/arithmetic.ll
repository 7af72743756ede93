
; What a code generator calls where it has no instruction to multiply or divide $WIDTH bits.

define weak i$WIDTH @__mul$SUFFIX(i$WIDTH %a, i$WIDTH %b) #0 {
entry:
  br label %bit
bit:
  %sum = phi i$WIDTH [ 0, %entry ], [ %new_sum, %bit ]
  %shifted = phi i$WIDTH [ %a, %entry ], [ %doubled, %bit ]
  %rest = phi i$WIDTH [ %b, %entry ], [ %halved, %bit ]
  %lowest = and i$WIDTH %rest, 1
  %mask = sub i$WIDTH 0, %lowest
  %term = and i$WIDTH %shifted, %mask
  %new_sum = add i$WIDTH %sum, %term
  %doubled = add i$WIDTH %shifted, %shifted
  %halved = lshr i$WIDTH %rest, 1
  %is_done = icmp eq i$WIDTH %halved, 0
  br i1 %is_done, label %done, label %bit
done:
  ret i$WIDTH %new_sum
}

define weak i$WIDTH @__udiv$SUFFIX(i$WIDTH %a, i$WIDTH %b) #0 {
entry:
  br label %bit
bit:
  %count = phi i64 [ 0, %entry ], [ %new_count, %bit ]
  %remainder = phi i$WIDTH [ 0, %entry ], [ %new_remainder, %bit ]
  %bits = phi i$WIDTH [ %a, %entry ], [ %new_bits, %bit ]
  %top = icmp slt i$WIDTH %bits, 0
  %overflows = icmp slt i$WIDTH %remainder, 0
  %brought_down = zext i1 %top to i$WIDTH
  %doubled = add i$WIDTH %remainder, %remainder
  %trial = or i$WIDTH %doubled, %brought_down
  %is_enough = icmp uge i$WIDTH %trial, %b
  %fits = or i1 %is_enough, %overflows
  %less = sub i$WIDTH %trial, %b
  %new_remainder = select i1 %fits, i$WIDTH %less, i$WIDTH %trial
  %digit = zext i1 %fits to i$WIDTH
  %shifted = add i$WIDTH %bits, %bits
  %new_bits = or i$WIDTH %shifted, %digit
  %new_count = add i64 %count, 1
  %is_done = icmp eq i64 %new_count, $WIDTH
  br i1 %is_done, label %done, label %bit
done:
  ret i$WIDTH %new_bits
}

define weak i$WIDTH @__div$SUFFIX(i$WIDTH %a, i$WIDTH %b) #0 {
  %is_a_negative = icmp slt i$WIDTH %a, 0
  %is_b_negative = icmp slt i$WIDTH %b, 0
  %minus_a = sub i$WIDTH 0, %a
  %minus_b = sub i$WIDTH 0, %b
  %size_of_a = select i1 %is_a_negative, i$WIDTH %minus_a, i$WIDTH %a
  %size_of_b = select i1 %is_b_negative, i$WIDTH %minus_b, i$WIDTH %b
  %size = call i$WIDTH @__udiv$SUFFIX(i$WIDTH %size_of_a, i$WIDTH %size_of_b)
  %is_negative = xor i1 %is_a_negative, %is_b_negative
  %minus_size = sub i$WIDTH 0, %size
  %quotient = select i1 %is_negative, i$WIDTH %minus_size, i$WIDTH %size
  ret i$WIDTH %quotient
}

define weak i$WIDTH @__umod$SUFFIX(i$WIDTH %a, i$WIDTH %b) #0 {
  %quotient = call i$WIDTH @__udiv$SUFFIX(i$WIDTH %a, i$WIDTH %b)
  %whole = call i$WIDTH @__mul$SUFFIX(i$WIDTH %quotient, i$WIDTH %b)
  %remainder = sub i$WIDTH %a, %whole
  ret i$WIDTH %remainder
}

define weak i$WIDTH @__mod$SUFFIX(i$WIDTH %a, i$WIDTH %b) #0 {
  %quotient = call i$WIDTH @__div$SUFFIX(i$WIDTH %a, i$WIDTH %b)
  %whole = call i$WIDTH @__mul$SUFFIX(i$WIDTH %quotient, i$WIDTH %b)
  %remainder = sub i$WIDTH %a, %whole
  ret i$WIDTH %remainder
}
