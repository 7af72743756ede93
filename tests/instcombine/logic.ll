; Each function is named after the rule that it fires.

define i1 @not-icmp(i8 %x, i8 %y) {
  %a = icmp sgt i8 %x, %y
  %r = xor i1 %a, true
  ret i1 %r
}

define i1 @not-fcmp(float %x, float %y) {
  %a = fcmp olt float %x, %y
  %r = xor i1 %a, true
  ret i1 %r
}

define i8 @not-add(i8 %x) {
  %a = add i8 %x, 7
  %r = xor i8 %a, -1
  ret i8 %r
}

define i8 @not-sub(i8 %x) {
  %a = sub i8 6, %x
  %r = xor i8 %a, -1
  ret i8 %r
}

define i8 @de-morgan-and(i8 %x, i8 %y) {
  %a = xor i8 %x, -1
  %b = xor i8 %y, -1
  %r = and i8 %a, %b
  ret i8 %r
}

define i32 @de-morgan-or(i32 %x, i32 %y) {
  %a = xor i32 %x, -1
  %b = xor i32 %y, -1
  %r = or i32 %a, %b
  ret i32 %r
}

define i8 @xor-complements(i8 %x, i8 %y) {
  %a = xor i8 %x, -1
  %b = xor i8 %y, -1
  %r = xor i8 %a, %b
  ret i8 %r
}

define i8 @xor-and-or(i8 %x, i8 %y) {
  %a = and i8 %x, %y
  %b = or i8 %x, %y
  %r = xor i8 %a, %b
  ret i8 %r
}

define i8 @or-and-xor(i8 %x, i8 %y) {
  %a = and i8 %x, %y
  %b = xor i8 %x, %y
  %r = or i8 %a, %b
  ret i8 %r
}

define i8 @add-and-or(i8 %x, i8 %y) {
  %a = and i8 %x, %y
  %b = or i8 %x, %y
  %r = add i8 %a, %b
  ret i8 %r
}

define i8 @add-and-or.flags(i8 %x, i8 %y) {
  %a = and i8 %x, %y
  %b = or i8 %x, %y
  %r = add nuw i8 %a, %b
  ret i8 %r
}

define i8 @or-masks(i8 %x) {
  %a = and i8 %x, 8
  %b = and i8 %x, -5
  %r = or i8 %a, %b
  ret i8 %r
}

define i8 @and-of-set-bits(i8 %x) {
  %a = or i8 %x, 127
  %r = and i8 %a, 100
  ret i8 %r
}

define i32 @and-drops-or(i32 %x) {
  %a = or i32 %x, 2
  %r = and i32 %a, 8
  ret i32 %r
}

define i8 @and-drops-xor(i8 %x) {
  %a = xor i8 %x, 3
  %r = and i8 %a, 12
  ret i8 %r
}
