; Each function is named after the rule that it fires.

define i8 @add-zero(i8 %x) {
  %r = add i8 %x, 0
  ret i8 %r
}

define i32 @add-cancels-sub(i32 %x, i32 %y) {
  %a = sub i32 %x, %y
  %r = add i32 %a, %y
  ret i32 %r
}

define i8 @add-own-complement(i8 %x) {
  %a = xor i8 %x, -1
  %r = add i8 %a, %x
  ret i8 %r
}

define i8 @sub-zero(i8 %x) {
  %r = sub i8 %x, 0
  ret i8 %r
}

define i8 @sub-self(i8 %x) {
  %r = sub i8 %x, %x
  ret i8 %r
}

define i8 @sub-cancels-add(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %r = sub i8 %a, %y
  ret i8 %r
}

define i8 @sub-cancels-sub(i8 %x, i8 %y) {
  %a = sub i8 %x, %y
  %r = sub i8 %x, %a
  ret i8 %r
}

define i8 @mul-zero(i8 %x) {
  %r = mul i8 %x, 0
  ret i8 %r
}

define i8 @mul-one(i8 %x) {
  %r = mul i8 %x, 1
  ret i8 %r
}

define i8 @udiv-one(i8 %x) {
  %r = udiv i8 %x, 1
  ret i8 %r
}

define i8 @sdiv-one(i8 %x) {
  %r = sdiv i8 %x, 1
  ret i8 %r
}

define i8 @udiv-self(i8 %x) {
  %r = udiv i8 %x, %x
  ret i8 %r
}

define i8 @sdiv-self(i8 %x) {
  %r = sdiv i8 %x, %x
  ret i8 %r
}

define i8 @udiv-of-zero(i8 %x) {
  %r = udiv i8 0, %x
  ret i8 %r
}

define i8 @sdiv-of-zero(i8 %x) {
  %r = sdiv i8 0, %x
  ret i8 %r
}

define i32 @udiv-cancels-mul(i32 %x, i32 %y) {
  %a = mul nuw i32 %x, %y
  %r = udiv i32 %a, %y
  ret i32 %r
}

define i8 @sdiv-cancels-mul(i8 %x, i8 %y) {
  %a = mul nsw i8 %x, %y
  %r = sdiv i8 %a, %y
  ret i8 %r
}

define i8 @urem-one(i8 %x) {
  %r = urem i8 %x, 1
  ret i8 %r
}

define i8 @srem-one(i8 %x) {
  %r = srem i8 %x, -1
  ret i8 %r
}

define i8 @urem-self(i8 %x) {
  %r = urem i8 %x, %x
  ret i8 %r
}

define i8 @srem-self(i8 %x) {
  %r = srem i8 %x, %x
  ret i8 %r
}

define i8 @and-zero(i8 %x) {
  %r = and i8 %x, 0
  ret i8 %r
}

define i32 @and-all-ones(i32 %x) {
  %r = and i32 %x, -1
  ret i32 %r
}

define i8 @and-self(i8 %x) {
  %r = and i8 %x, %x
  ret i8 %r
}

define i32 @and-own-complement(i32 %x) {
  %a = xor i32 %x, -1
  %r = and i32 %a, %x
  ret i32 %r
}

define i8 @and-absorbs-or(i8 %x, i8 %y) {
  %a = or i8 %x, %y
  %r = and i8 %a, %x
  ret i8 %r
}

define i8 @and-again(i8 %x, i8 %y) {
  %a = and i8 %x, %y
  %r = and i8 %a, %x
  ret i8 %r
}

define i8 @or-zero(i8 %x) {
  %r = or i8 %x, 0
  ret i8 %r
}

define i8 @or-all-ones(i8 %x) {
  %r = or i8 %x, -1
  ret i8 %r
}

define i8 @or-self(i8 %x) {
  %r = or i8 %x, %x
  ret i8 %r
}

define i8 @or-own-complement(i8 %x) {
  %a = xor i8 %x, -1
  %r = or i8 %a, %x
  ret i8 %r
}

define i32 @or-absorbs-and(i32 %x, i32 %y) {
  %a = and i32 %x, %y
  %r = or i32 %a, %x
  ret i32 %r
}

define i8 @or-again(i8 %x, i8 %y) {
  %a = or i8 %x, %y
  %r = or i8 %a, %x
  ret i8 %r
}

define i8 @or-again.flags(i8 %x, i8 %y) {
  %a = or disjoint i8 %x, %y
  %r = or i8 %a, %x
  ret i8 %r
}

define i32 @xor-zero(i32 %x) {
  %r = xor i32 %x, 0
  ret i32 %r
}

define i8 @xor-self(i8 %x) {
  %r = xor i8 %x, %x
  ret i8 %r
}

define i8 @xor-cancels-xor(i8 %x, i8 %y) {
  %a = xor i8 %x, %y
  %r = xor i8 %a, %y
  ret i8 %r
}

define i8 @shl-zero(i8 %x) {
  %r = shl i8 %x, 0
  ret i8 %r
}

define i8 @lshr-zero(i8 %x) {
  %r = lshr i8 %x, 0
  ret i8 %r
}

define i8 @ashr-zero(i8 %x) {
  %r = ashr i8 %x, 0
  ret i8 %r
}

define i8 @shl-of-zero(i8 %x) {
  %r = shl i8 0, %x
  ret i8 %r
}

define i8 @lshr-of-zero(i8 %x) {
  %r = lshr i8 0, %x
  ret i8 %r
}

define i8 @ashr-of-sign(i8 %x) {
  %r = ashr i8 -1, %x
  ret i8 %r
}

define i8 @lshr-cancels-shl(i8 %x, i8 %y) {
  %a = shl nuw i8 %x, %y
  %r = lshr i8 %a, %y
  ret i8 %r
}

define i8 @ashr-cancels-shl(i8 %x, i8 %y) {
  %a = shl nsw i8 %x, %y
  %r = ashr i8 %a, %y
  ret i8 %r
}

define i8 @shl-cancels-lshr(i8 %x, i8 %y) {
  %a = lshr exact i8 %x, %y
  %r = shl i8 %a, %y
  ret i8 %r
}

define i8 @shl-cancels-ashr(i8 %x, i8 %y) {
  %a = ashr exact i8 %x, %y
  %r = shl i8 %a, %y
  ret i8 %r
}

define i8 @freeze-frozen(i8 %x) {
  %a = freeze i8 %x
  %r = freeze i8 %a
  ret i8 %r
}

define i8 @smax-self(i8 %x) {
  %r = call i8 @llvm.smax.i8(i8 %x, i8 %x)
  ret i8 %r
}

define i8 @smin-self(i8 %x) {
  %r = call i8 @llvm.smin.i8(i8 %x, i8 %x)
  ret i8 %r
}

define i8 @umax-self(i8 %x) {
  %r = call i8 @llvm.umax.i8(i8 %x, i8 %x)
  ret i8 %r
}

define i8 @umin-self(i8 %x) {
  %r = call i8 @llvm.umin.i8(i8 %x, i8 %x)
  ret i8 %r
}

define i8 @umax-zero(i8 %x) {
  %r = call i8 @llvm.umax.i8(i8 %x, i8 0)
  ret i8 %r
}

define i8 @umin-zero(i8 %x) {
  %r = call i8 @llvm.umin.i8(i8 %x, i8 0)
  ret i8 %r
}

define i16 @bswap-twice(i16 %x) {
  %a = call i16 @llvm.bswap.i16(i16 %x)
  %r = call i16 @llvm.bswap.i16(i16 %a)
  ret i16 %r
}

define i8 @bitreverse-twice(i8 %x) {
  %a = call i8 @llvm.bitreverse.i8(i8 %x)
  %r = call i8 @llvm.bitreverse.i8(i8 %a)
  ret i8 %r
}

define i8 @add-own-negation(i8 %x) {
  %a = sub i8 0, %x
  %r = add i8 %a, %x
  ret i8 %r
}

declare i16 @llvm.bswap.i16(i16)
declare i8 @llvm.bitreverse.i8(i8)
declare i8 @llvm.smax.i8(i8, i8)
declare i8 @llvm.smin.i8(i8, i8)
declare i8 @llvm.umax.i8(i8, i8)
declare i8 @llvm.umin.i8(i8, i8)
