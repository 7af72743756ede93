; Each function is named after the rule that it fires.

define i8 @add-add(i8 %x) {
  %a = add i8 %x, 100
  %r = add i8 %a, 6
  ret i8 %r
}

define i32 @add-add.flags(i32 %x) {
  %a = add nsw i32 %x, 12
  %r = add nsw i32 %a, 12
  ret i32 %r
}

define i8 @add-sub-from-constant(i8 %x) {
  %a = sub i8 127, %x
  %r = add i8 %a, 4
  ret i8 %r
}

define i8 @add-not(i8 %x) {
  %a = xor i8 %x, -1
  %r = add i8 %a, 4
  ret i8 %r
}

define i32 @sub-add(i32 %x) {
  %a = add i32 %x, -1
  %r = sub i32 3, %a
  ret i32 %r
}

define i8 @sub-sub(i8 %x) {
  %a = sub i8 5, %x
  %r = sub i8 -5, %a
  ret i8 %r
}

define i8 @sub-not(i8 %x) {
  %a = xor i8 %x, -1
  %r = sub i8 -5, %a
  ret i8 %r
}

define i8 @mul-mul(i8 %x) {
  %a = mul i8 %x, 126
  %r = mul i8 %a, 4
  ret i8 %r
}

define i8 @mul-mul.flags(i8 %x) {
  %a = mul nuw i8 %x, 6
  %r = mul nuw i8 %a, 6
  ret i8 %r
}

define i32 @mul-shl(i32 %x) {
  %a = shl i32 %x, 3
  %r = mul i32 %a, 7
  ret i32 %r
}

define i32 @mul-shl.flags(i32 %x) {
  %a = shl nuw i32 %x, 5
  %r = mul nuw i32 %a, 6
  ret i32 %r
}

define i8 @shl-mul(i8 %x) {
  %a = mul i8 %x, 7
  %r = shl i8 %a, 2
  ret i8 %r
}

define i8 @mul-over-add(i8 %x) {
  %a = add i8 %x, 127
  %r = mul i8 %a, 127
  ret i8 %r
}

define i8 @shl-over-add(i8 %x) {
  %a = add i8 %x, 5
  %r = shl i8 %a, 4
  ret i8 %r
}

define i32 @udiv-udiv(i32 %x) {
  %a = udiv i32 %x, 6
  %r = udiv i32 %a, 4
  ret i32 %r
}

define i32 @sdiv-sdiv(i32 %x) {
  %a = sdiv i32 %x, 6
  %r = sdiv i32 %a, 2
  ret i32 %r
}

define i32 @and-and(i32 %x) {
  %a = and i32 %x, 2
  %r = and i32 %a, 6
  ret i32 %r
}

define i8 @or-or(i8 %x) {
  %a = or i8 %x, 126
  %r = or i8 %a, 7
  ret i8 %r
}

define i8 @xor-xor(i8 %x) {
  %a = xor i8 %x, 3
  %r = xor i8 %a, 2
  ret i8 %r
}

define i32 @shl-shl(i32 %x) {
  %a = shl i32 %x, 3
  %r = shl i32 %a, 3
  ret i32 %r
}

define i8 @shl-shl-out(i8 %x) {
  %a = shl i8 %x, 3
  %r = shl i8 %a, 6
  ret i8 %r
}

define i8 @lshr-lshr(i8 %x) {
  %a = lshr i8 %x, 2
  %r = lshr i8 %a, 3
  ret i8 %r
}

define i8 @lshr-lshr-out(i8 %x) {
  %a = lshr i8 %x, 4
  %r = lshr i8 %a, 6
  ret i8 %r
}

define i32 @ashr-ashr(i32 %x) {
  %a = ashr i32 %x, 5
  %r = ashr i32 %a, 12
  ret i32 %r
}

define i8 @ashr-ashr-out(i8 %x) {
  %a = ashr i8 %x, 5
  %r = ashr i8 %a, 7
  ret i8 %r
}

define i8 @smax-smax(i8 %x) {
  %a = call i8 @llvm.smax.i8(i8 %x, i8 -5)
  %r = call i8 @llvm.smax.i8(i8 %a, i8 -127)
  ret i8 %r
}

define i32 @smin-smin(i32 %x) {
  %a = call i32 @llvm.smin.i32(i32 %x, i32 2)
  %r = call i32 @llvm.smin.i32(i32 %a, i32 3)
  ret i32 %r
}

define i32 @umax-umax(i32 %x) {
  %a = call i32 @llvm.umax.i32(i32 %x, i32 127)
  %r = call i32 @llvm.umax.i32(i32 %a, i32 -128)
  ret i32 %r
}

define i8 @umin-umin(i8 %x) {
  %a = call i8 @llvm.umin.i8(i8 %x, i8 127)
  %r = call i8 @llvm.umin.i8(i8 %a, i8 4)
  ret i8 %r
}

declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)
declare i8 @llvm.smax.i8(i8, i8)
declare i8 @llvm.umin.i8(i8, i8)
