declare void @llvm.assume(i1)
declare i8 @llvm.scmp.i8.i32(i32, i32)
declare i16 @llvm.umax.i16(i16, i16)

define i16 @assumed_condition(i1 %c, i16 %x, i16 %y) {
  call void @llvm.assume(i1 %c)
  %r = select i1 %c, i16 %x, i16 %y
  ret i16 %r
}

define i1 @implied(ptr %p, ptr %q) {
  %above = icmp ugt ptr %p, %q
  %some = icmp ne ptr %p, null
  %r = or i1 %above, %some
  ret i1 %r
}

define i1 @in_range(i32 %x) {
  %low = icmp sgt i32 %x, 9
  %high = icmp slt i32 %x, 20
  %r = and i1 %low, %high
  ret i1 %r
}

define i1 @in_range_at_a_distance(i32 %x, i1 %c) {
  %low = icmp ne i32 %x, 4
  %high = icmp ne i32 %x, 5
  %some = and i1 %low, %c
  %r = and i1 %some, %high
  ret i1 %r
}

define i1 @exactly_one(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %more = icmp sgt i32 %x, %y
  %r = xor i1 %less, %more
  ret i1 %r
}

define i8 @three_way(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %differ = icmp ne i32 %x, %y
  %bit = zext i1 %differ to i8
  %r = select i1 %less, i8 -1, i8 %bit
  ret i8 %r
}

define i1 @of_order(i32 %x, i32 %y) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  %r = icmp slt i8 %order, 0
  ret i1 %r
}

define i1 @of_two_bits(i1 %a, i1 %b) {
  %x = zext i1 %a to i32
  %y = zext i1 %b to i32
  %sum = add i32 %x, %y
  %r = icmp eq i32 %sum, 2
  ret i1 %r
}

define i1 @before_converting(i16 %x) {
  %f = sitofp i16 %x to float
  %r = fcmp olt float %f, 2.5
  ret i1 %r
}

define i32 @inner_select_is_settled(i32 %x, i32 %a, i32 %b, i32 %c) {
  %small = icmp ult i32 %x, 100
  %tiny = icmp ult i32 %x, 10
  %inner = select i1 %small, i32 %a, i32 %b
  %r = select i1 %tiny, i32 %inner, i32 %c
  ret i32 %r
}

define i16 @arms_share_an_operand(i1 %c, i16 %x, i16 %y, i16 %z) {
  %a = call i16 @llvm.umax.i16(i16 %z, i16 %x)
  %b = call i16 @llvm.umax.i16(i16 %z, i16 %y)
  %r = select i1 %c, i16 %a, i16 %b
  ret i16 %r
}

define i1 @absorbed_not(i1 %c, i32 %x) {
  %small = icmp ult i32 %x, 7
  %differ = xor i1 %c, %small
  %r = xor i1 %differ, true
  ret i1 %r
}

define i1 @zero_or_one(ptr %p) {
  %x = load i8, ptr %p, !range !0
  %r = icmp eq i8 %x, 1
  ret i1 %r
}

!0 = !{i8 0, i8 2}
