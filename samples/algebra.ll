; Each fold here leaves something for another to find, so the worklist has work to do.

define i32 @scale(i32 %x, i8 %byte) {
entry:
  %eight = shl i32 1, 3
  %scaled = mul nsw i32 %eight, %x
  %a = add i32 %scaled, 1
  %b = add i32 %a, 2
  %c = sub i32 %b, 3
  %wide = zext i8 %byte to i16
  %wider = zext i16 %wide to i32
  %unused = mul i32 %wider, %wider
  %small = icmp ule i32 %c, 99
  br i1 %small, label %divide, label %done

divide:
  %quarter = udiv i32 %wider, 4
  %odd = urem i32 %x, 2
  %sum = add i32 %quarter, %odd
  br label %done

done:
  %result = phi i32 [ %sum, %divide ], [ %c, %entry ]
  %same = xor i32 %result, 0
  ret i32 %same
}
