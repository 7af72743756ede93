; Multiplies by b until the product reaches n.
define i32 @power(i32 %b, i32 %n) {
entry:
  br label %head
head:
  %x = phi i32 [ 1, %entry ], [ %y, %body ]
  %c = icmp ult i32 %x, %n
  br i1 %c, label %body, label %exit
body:
  %y = mul i32 %x, %b
  br label %head
exit:
  ret i32 %x
}
