; Nothing uses %unused or %status. One takes a chain with it, and the other has to stay.
define i32 @leftovers(i32 %a, ptr %p) {
entry:
  %b = load i32, ptr %p
  %twice = shl i32 %a, 1
  %sum = add i32 %twice, %b
  %square = mul i32 %sum, %sum
  %unused = sub i32 %square, 1
  %status = call i32 @print(i32 %a)
  ret i32 %twice
}

declare i32 @print(i32)
