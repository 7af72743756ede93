; Each function is named after the fold that it fires, or that it must not.

declare void @use(i8)

define i8 @demanded-bits(i8 %x) {
  %a = and i8 %x, -2
  %r = or i8 %a, 1
  ret i8 %r
}

define i8 @demanded-bits-shrink-a-constant(i8 %x) {
  %a = add nsw i8 %x, 67
  %r = and i8 %a, 15
  ret i8 %r
}

define i8 @demanded-bits-need-no-sign(i8 %x) {
  %a = ashr i8 %x, 2
  %r = and i8 %a, 7
  ret i8 %r
}

define i8 @shared-operand-stays(i8 %x) {
  %a = add i8 %x, 67
  call void @use(i8 %a)
  %r = and i8 %a, 15
  ret i8 %r
}

define <2 x i8> @demanded-lanes(<4 x i8> %v, i8 %x) {
  %a = insertelement <4 x i8> %v, i8 %x, i64 3
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}
