; plain: dropping a flag
define i8 @src(i8 %x, i8 %y) {
  %r = add nsw i8 %x, %y
  ret i8 %r
}
define i8 @tgt(i8 %x, i8 %y) {
  %r = add i8 %y, %x
  ret i8 %r
}

; plain: sums of constants
define i8 @src(i8 %x) {
  %a = add i8 %x, 3
  %r = sub i8 %a, 1
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = add i8 %x, 2
  ret i8 %r
}

; refuted: adding a flag
define i8 @src(i8 %x, i8 %y) {
  %r = add i8 %x, %y
  ret i8 %r
}
define i8 @tgt(i8 %x, i8 %y) {
  %r = add nuw i8 %x, %y
  ret i8 %r
}

; proved: no signed wrap orders the sum
define i1 @src(i32 %x) {
  %a = add nsw i32 %x, 1
  %r = icmp sgt i32 %a, %x
  ret i1 %r
}
define i1 @tgt(i32 %x) {
  ret i1 true
}

; refuted: a wrapping sum has no order
define i1 @src(i32 %x) {
  %a = add i32 %x, 1
  %r = icmp sgt i32 %a, %x
  ret i1 %r
}
define i1 @tgt(i32 %x) {
  ret i1 true
}

; proved: an exact shift is undone
define i65 @src(i65 %x, i65 %n) {
  %a = lshr exact i65 %x, %n
  %r = shl i65 %a, %n
  ret i65 %r
}
define i65 @tgt(i65 %x, i65 %n) {
  ret i65 %x
}

; refuted: a product by the least value is no signed shift
define i8 @src(i8 %x) {
  %r = mul nsw i8 %x, -128
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = shl nsw i8 %x, 7
  ret i8 %r
}

; refuted: select holds poison back and `and` does not
define i1 @src(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
define i1 @tgt(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

; refuted: a division may not be speculated
define i8 @src(i8 %x, i8 %y) {
  ret i8 0
}
define i8 @tgt(i8 %x, i8 %y) {
  %r = udiv i8 %x, %y
  ret i8 0
}

; refuted: poison may be the least value
define i8 @src(i8 range(i8 0, 9) %x) {
  %r = sub i8 0, %x
  ret i8 %r
}
define i8 @tgt(i8 range(i8 0, 9) %x) {
  %r = sdiv i8 %x, -1
  ret i8 %r
}

; proved: a range
define i1 @src(i8 range(i8 -2, 9) %x) {
  %r = icmp slt i8 %x, 9
  ret i1 %r
}
define i1 @tgt(i8 range(i8 -2, 9) %x) {
  ret i1 true
}

; proved: samesign
define i1 @src(i8 %x, i8 %y) {
  %r = icmp samesign slt i8 %x, %y
  ret i1 %r
}
define i1 @tgt(i8 %x, i8 %y) {
  %r = icmp ult i8 %x, %y
  ret i1 %r
}

; proved: an assumption
define i8 @src(i8 %x) {
  %c = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %c)
  %r = and i8 %x, 15
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}

; proved: a rotation
define i16 @src(i16 noundef %x) {
  %r = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 24)
  ret i16 %r
}
define i16 @tgt(i16 noundef %x) {
  %r = call i16 @llvm.bswap.i16(i16 %x)
  ret i16 %r
}

; proved: a reduction
define i8 @src(<2 x i8> %v) {
  %r = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %v)
  ret i8 %r
}
define i8 @tgt(<2 x i8> %v) {
  %a = extractelement <2 x i8> %v, i1 0
  %b = extractelement <2 x i8> %v, i1 1
  %r = add i8 %a, %b
  ret i8 %r
}

; refuted: a poison lane spreads through a bitcast
define i8 @src(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i32 0
  ret i8 %r
}
define i8 @tgt(<2 x i8> %v) {
  %a = bitcast <2 x i8> %v to i16
  %r = trunc i16 %a to i8
  ret i8 %r
}

; proved: a member of an aggregate
define i8 @src(i8 %x, {i1, [2 x i8]} %s) {
  %a = insertvalue {i1, [2 x i8]} %s, i8 %x, 1, 1
  %r = extractvalue {i1, [2 x i8]} %a, 1, 1
  ret i8 %r
}
define i8 @tgt(i8 %x, {i1, [2 x i8]} %s) {
  ret i8 %x
}
