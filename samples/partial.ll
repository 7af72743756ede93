; if (c) *p = a * b; return a * b;
define i32 @f(i32 %a, i32 %b, i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = mul i32 %a, %b
  store i32 %x, ptr %p
  br label %join
join:
  %y = mul i32 %a, %b
  ret i32 %y
}
