; Each function is named after the rule that it fires.

define i1 @icmp-self(i8 %x) {
  %r = icmp sle i8 %x, %x
  ret i1 %r
}

define i1 @icmp-unsigned-limit(i8 %x) {
  %r = icmp ugt i8 %x, -1
  ret i1 %r
}

define i1 @icmp-signed-limit(i8 %x) {
  %r = icmp sge i8 %x, -128
  ret i1 %r
}

define i1 @icmp-bit-is-set(i1 %x) {
  %r = icmp ne i1 %x, false
  ret i1 %r
}

define i1 @icmp-bit-is-true(i1 %x) {
  %r = icmp eq i1 %x, true
  ret i1 %r
}

define i1 @icmp-bits-differ(i1 %x, i1 %y) {
  %r = icmp ne i1 %x, %y
  ret i1 %r
}

define i1 @icmp-bits-agree(i1 %x, i1 %y) {
  %r = icmp eq i1 %x, %y
  ret i1 %r
}

define i1 @ule-to-ult(i8 %x) {
  %r = icmp ule i8 %x, 4
  ret i1 %r
}

define i1 @uge-to-ugt(i8 %x) {
  %r = icmp uge i8 %x, 5
  ret i1 %r
}

define i1 @sle-to-slt(i32 %x) {
  %r = icmp sle i32 %x, 3
  ret i1 %r
}

define i1 @sge-to-sgt(i32 %x) {
  %r = icmp sge i32 %x, 127
  ret i1 %r
}

define i1 @ult-one(i8 %x) {
  %r = icmp ult i8 %x, 1
  ret i1 %r
}

define i1 @ugt-zero(i8 %x) {
  %r = icmp ugt i8 %x, 0
  ret i1 %r
}

define i1 @ult-max(i32 %x) {
  %r = icmp ult i32 %x, -1
  ret i1 %r
}

define i1 @ugt-below-max(i32 %x) {
  %r = icmp ugt i32 %x, -2
  ret i1 %r
}

define i1 @slt-max(i8 %x) {
  %r = icmp slt i8 %x, 127
  ret i1 %r
}

define i1 @sgt-min(i8 %x) {
  %r = icmp sgt i8 %x, -128
  ret i1 %r
}

define i1 @slt-above-min(i8 %x) {
  %r = icmp slt i8 %x, -127
  ret i1 %r
}

define i1 @sgt-below-max(i8 %x) {
  %r = icmp sgt i8 %x, 126
  ret i1 %r
}

define i1 @ult-sign-bit(i32 %x) {
  %r = icmp ult i32 %x, -2147483648
  ret i1 %r
}

define i1 @ugt-sign-bit(i8 %x) {
  %r = icmp ugt i8 %x, 127
  ret i1 %r
}

define i1 @icmp-eq-add(i8 %x) {
  %a = add i8 %x, 6
  %r = icmp ne i8 %a, 2
  ret i1 %r
}

define i1 @icmp-signed-add(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = icmp slt i8 %a, 5
  ret i1 %r
}

define i1 @icmp-unsigned-add(i8 %x) {
  %a = add nuw i8 %x, 4
  %r = icmp ult i8 %a, 8
  ret i1 %r
}

define i1 @icmp-eq-xor(i8 %x) {
  %a = xor i8 %x, 126
  %r = icmp eq i8 %a, -127
  ret i1 %r
}

define i1 @icmp-eq-sub-from-constant(i32 %x) {
  %a = sub i32 4, %x
  %r = icmp eq i32 %a, 3
  ret i1 %r
}

define i1 @icmp-difference-zero(i32 %x, i32 %y) {
  %a = sub i32 %x, %y
  %r = icmp ne i32 %a, 0
  ret i1 %r
}

define i1 @icmp-xor-zero(i32 %x, i32 %y) {
  %a = xor i32 %x, %y
  %r = icmp eq i32 %a, 0
  ret i1 %r
}

define i1 @icmp-complements(i32 %x, i32 %y) {
  %a = xor i32 %x, -1
  %b = xor i32 %y, -1
  %r = icmp ugt i32 %a, %b
  ret i1 %r
}

define i1 @icmp-zext-constant(i4 %x) {
  %a = zext i4 %x to i8
  %r = icmp sgt i8 %a, 3
  ret i1 %r
}

define i1 @icmp-zext-out-of-range(i4 %x) {
  %a = zext i4 %x to i8
  %r = icmp eq i8 %a, 127
  ret i1 %r
}

define i1 @icmp-sext-constant(i4 %x) {
  %a = sext i4 %x to i8
  %r = icmp sgt i8 %a, -1
  ret i1 %r
}

define i1 @icmp-sext-out-of-range(i4 %x) {
  %a = sext i4 %x to i8
  %r = icmp ne i8 %a, -127
  ret i1 %r
}

define i1 @icmp-zexts(i4 %x, i4 %y) {
  %a = zext i4 %x to i8
  %b = zext i4 %y to i8
  %r = icmp ult i8 %a, %b
  ret i1 %r
}

define i1 @icmp-sexts(i4 %x, i4 %y) {
  %a = sext i4 %x to i8
  %b = sext i4 %y to i8
  %r = icmp ugt i8 %a, %b
  ret i1 %r
}
