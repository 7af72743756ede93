; (a + b) * (b + a) + (a - b) * (b - a). Only the two sums are equal.
define i32 @f(i32 %a, i32 %b) {
entry:
  %sum = add i32 %a, %b
  %again = add i32 %b, %a
  %square = mul i32 %sum, %again
  %down = sub i32 %a, %b
  %up = sub i32 %b, %a
  %product = mul i32 %down, %up
  %result = add i32 %square, %product
  ret i32 %result
}
