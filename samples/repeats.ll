; What entry computes serves every block. What then computes serves only itself.
define i32 @again(i32 %a, i32 %b, ptr %p, i1 %c) {
entry:
  %sum = add nsw i32 %a, %b
  %old = load i32, ptr %p
  br i1 %c, label %then, label %done
then:
  %sum2 = add i32 %b, %a
  %old2 = load i32, ptr %p
  %prod = mul i32 %sum2, %old2
  store i32 %prod, ptr %p
  %back = load i32, ptr %p
  br label %done
done:
  %r = phi i32 [ %back, %then ], [ 0, %entry ]
  %sum3 = add i32 %a, %b
  %prod2 = mul i32 %sum3, %old
  %new = load i32, ptr %p
  %t = xor i32 %prod2, %new
  %out = xor i32 %t, %r
  ret i32 %out
}
