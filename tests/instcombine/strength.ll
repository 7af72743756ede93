; Each function is named after the rule that it fires.

define i1 @add-bits(i1 %x, i1 %y) {
  %r = add i1 %x, %y
  ret i1 %r
}

define i1 @mul-bits(i1 %x, i1 %y) {
  %r = mul i1 %x, %y
  ret i1 %r
}

define i8 @add-self(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

define i32 @add-self.flags(i32 %x) {
  %r = add nsw i32 %x, %x
  ret i32 %r
}

define i8 @add-sign-bit(i8 %x) {
  %r = add i8 %x, -128
  ret i8 %r
}

define i8 @add-negation(i8 %x, i8 %y) {
  %a = sub i8 0, %y
  %r = add i8 %x, %a
  ret i8 %r
}

define i8 @add-multiple(i8 %x) {
  %a = mul i8 %x, 48
  %r = add i8 %a, %x
  ret i8 %r
}

define i8 @sub-constant(i8 %x) {
  %r = sub i8 %x, 4
  ret i8 %r
}

define i8 @sub-constant.flags(i8 %x) {
  %r = sub nsw i8 %x, -1
  ret i8 %r
}

define i8 @sub-from-all-ones(i8 %x) {
  %r = sub i8 -1, %x
  ret i8 %r
}

define i8 @sub-negation(i8 %x, i8 %y) {
  %a = sub i8 0, %y
  %r = sub i8 %x, %a
  ret i8 %r
}

define i8 @sub-negation.flags(i8 %x, i8 %y) {
  %a = sub nsw i8 0, %y
  %r = sub nsw i8 %x, %a
  ret i8 %r
}

define i8 @negate-sub(i8 %x, i8 %y) {
  %a = sub i8 %x, %y
  %r = sub i8 0, %a
  ret i8 %r
}

define i8 @negate-sub.flags(i8 %x, i8 %y) {
  %a = sub nsw i8 %x, %y
  %r = sub nsw i8 0, %a
  ret i8 %r
}

define i8 @sub-own-sum(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %r = sub i8 %x, %a
  ret i8 %r
}

define i8 @sub-own-start(i8 %x, i8 %y) {
  %a = sub i8 %x, %y
  %r = sub i8 %a, %x
  ret i8 %r
}

define i8 @mul-minus-one(i8 %x) {
  %r = mul i8 %x, -1
  ret i8 %r
}

define i32 @mul-minus-one.flags(i32 %x) {
  %r = mul nsw i32 %x, -1
  ret i32 %r
}

define i8 @mul-to-shl(i8 %x) {
  %r = mul i8 %x, -128
  ret i8 %r
}

define i8 @mul-to-shl.flags(i8 %x) {
  %r = mul nuw i8 %x, 4
  ret i8 %r
}

define i8 @mul-negations(i8 %x, i8 %y) {
  %a = sub i8 0, %x
  %b = sub i8 0, %y
  %r = mul i8 %a, %b
  ret i8 %r
}

define i8 @mul-negation-constant(i8 %x) {
  %a = sub i8 0, %x
  %r = mul i8 %a, -5
  ret i8 %r
}

define i32 @mul-by-shifted-one(i32 %x, i32 %y) {
  %a = shl i32 1, %y
  %r = mul i32 %x, %a
  ret i32 %r
}

define i8 @mul-by-shifted-one.flags(i8 %x, i8 %y) {
  %a = shl nuw i8 1, %y
  %r = mul nuw i8 %x, %a
  ret i8 %r
}

define i8 @udiv-to-lshr(i8 %x) {
  %r = udiv i8 %x, 8
  ret i8 %r
}

define i8 @udiv-to-lshr.flags(i8 %x) {
  %r = udiv exact i8 %x, 8
  ret i8 %r
}

define i8 @udiv-by-shifted-one(i8 %x, i8 %y) {
  %a = shl i8 1, %y
  %r = udiv i8 %x, %a
  ret i8 %r
}

define i8 @udiv-by-shifted-one.flags(i8 %x, i8 %y) {
  %a = shl i8 1, %y
  %r = udiv exact i8 %x, %a
  ret i8 %r
}

define i8 @udiv-by-large(i8 %x) {
  %r = udiv i8 %x, -127
  ret i8 %r
}

define i8 @sdiv-minus-one(i8 %x) {
  %r = sdiv i8 %x, -1
  ret i8 %r
}

define i8 @sdiv-minus-one.flags(i8 %x) {
  %r = sdiv exact i8 %x, -1
  ret i8 %r
}

define i8 @sdiv-by-min(i8 %x) {
  %r = sdiv i8 %x, -128
  ret i8 %r
}

define i8 @sdiv-to-ashr(i8 %x) {
  %r = sdiv exact i8 %x, 4
  ret i8 %r
}

define i8 @urem-to-and(i8 %x) {
  %r = urem i8 %x, 4
  ret i8 %r
}

define i32 @srem-by-negative(i32 %x) {
  %r = srem i32 %x, -5
  ret i32 %r
}

define i8 @lshr-shl-to-mask(i8 %x) {
  %a = shl i8 %x, 5
  %r = lshr i8 %a, 5
  ret i8 %r
}

define i8 @shl-lshr-to-mask(i8 %x) {
  %a = lshr i8 %x, 4
  %r = shl i8 %a, 4
  ret i8 %r
}

define i8 @shl-ashr-to-mask(i8 %x) {
  %a = ashr i8 %x, 7
  %r = shl i8 %a, 7
  ret i8 %r
}

define i1 @sub-bits(i1 %x, i1 %y) {
  %r = sub i1 %x, %y
  ret i1 %r
}
