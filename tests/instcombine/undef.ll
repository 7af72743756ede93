; Each function is named after the rule that it fires.

define i8 @add-by-poison(i8 %x) {
  %r = add i8 %x, poison
  ret i8 %r
}

define i8 @sub-by-poison(i8 %x) {
  %r = sub i8 %x, poison
  ret i8 %r
}

define i8 @mul-by-poison(i8 %x) {
  %r = mul i8 %x, poison
  ret i8 %r
}

define i8 @and-by-poison(i8 %x) {
  %r = and i8 %x, poison
  ret i8 %r
}

define i32 @or-by-poison(i32 %x) {
  %r = or i32 %x, poison
  ret i32 %r
}

define i8 @xor-by-poison(i8 %x) {
  %r = xor i8 %x, poison
  ret i8 %r
}

define i8 @shl-by-poison(i8 %x) {
  %r = shl i8 %x, poison
  ret i8 %r
}

define i8 @lshr-by-poison(i8 %x) {
  %r = lshr i8 %x, poison
  ret i8 %r
}

define i8 @ashr-by-poison(i8 %x) {
  %r = ashr i8 %x, poison
  ret i8 %r
}

define i8 @udiv-by-poison(i8 %x) {
  %r = udiv i8 %x, poison
  ret i8 %r
}

define i8 @sdiv-by-poison(i8 %x) {
  %r = sdiv i8 %x, poison
  ret i8 %r
}

define i8 @urem-by-poison(i8 %x) {
  %r = urem i8 %x, poison
  ret i8 %r
}

define i8 @srem-by-poison(i8 %x) {
  %r = srem i8 %x, poison
  ret i8 %r
}

define i8 @sub-of-poison(i8 %x) {
  %r = sub i8 poison, %x
  ret i8 %r
}

define i8 @shl-of-poison(i8 %x) {
  %r = shl i8 poison, %x
  ret i8 %r
}

define i8 @lshr-of-poison(i8 %x) {
  %r = lshr i8 poison, %x
  ret i8 %r
}

define i8 @ashr-of-poison(i8 %x) {
  %r = ashr i8 poison, %x
  ret i8 %r
}

define i8 @udiv-of-poison(i8 %x) {
  %r = udiv i8 poison, %x
  ret i8 %r
}

define i8 @sdiv-of-poison(i8 %x) {
  %r = sdiv i8 poison, %x
  ret i8 %r
}

define i8 @urem-of-poison(i8 %x) {
  %r = urem i8 poison, %x
  ret i8 %r
}

define i8 @srem-of-poison(i8 %x) {
  %r = srem i8 poison, %x
  ret i8 %r
}

define i1 @icmp-poison(i32 %x) {
  %r = icmp sle i32 %x, poison
  ret i1 %r
}

define i8 @add-undef(i8 %x) {
  %r = add i8 %x, undef
  ret i8 %r
}

define i8 @sub-undef(i8 %x) {
  %r = sub i8 %x, undef
  ret i8 %r
}

define i8 @xor-undef(i8 %x) {
  %r = xor i8 %x, undef
  ret i8 %r
}

define i8 @sub-from-undef(i8 %x) {
  %r = sub i8 undef, %x
  ret i8 %r
}

define i8 @mul-undef(i8 %x) {
  %r = mul i8 %x, undef
  ret i8 %r
}

define i8 @and-undef(i8 %x) {
  %r = and i8 %x, undef
  ret i8 %r
}

define i8 @or-undef(i8 %x) {
  %r = or i8 %x, undef
  ret i8 %r
}

define i8 @udiv-by-zero(i8 %x) {
  %r = udiv i8 %x, 0
  ret i8 %r
}

define i32 @sdiv-by-zero(i32 %x) {
  %r = sdiv i32 %x, 0
  ret i32 %r
}

define i8 @urem-by-zero(i8 %x) {
  %r = urem i8 %x, 0
  ret i8 %r
}

define i8 @srem-by-zero(i8 %x) {
  %r = srem i8 %x, 0
  ret i8 %r
}

define i8 @shl-too-far(i8 %x) {
  %r = shl i8 %x, -5
  ret i8 %r
}

define i8 @lshr-too-far(i8 %x) {
  %r = lshr i8 %x, -1
  ret i8 %r
}

define i8 @ashr-too-far(i8 %x) {
  %r = ashr i8 %x, -1
  ret i8 %r
}

define i8 @select-on-poison(i8 %x, i8 %y) {
  %r = select i1 poison, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-poison-true(i1 %c, i8 %x) {
  %r = select i1 %c, i8 poison, i8 %x
  ret i8 %r
}

define i8 @select-poison-false(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 poison
  ret i8 %r
}
