; Each function is named after the fold that it fires, or that it must not.

declare void @use(i8)

define i1 @compare-known(i8 %x) {
  %a = and i8 %x, 7
  %r = icmp ult i8 %a, 9
  ret i1 %r
}

define i1 @compare-known-bit(i8 %x, i8 %y) {
  %a = or i8 %x, 1
  %b = shl i8 %y, 1
  %r = icmp eq i8 %a, %b
  ret i1 %r
}

define i1 @compare-implied(i8 %x, i8 %y) {
  %c = icmp slt i8 %x, %y
  br i1 %c, label %yes, label %no
yes:
  %r = icmp eq i8 %x, %y
  ret i1 %r
no:
  ret i1 true
}

define i1 @compare-assumed(i8 %x) {
  %c = icmp ugt i8 %x, 20
  call void @llvm.assume(i1 %c)
  %r = icmp ugt i8 %x, 10
  ret i1 %r
}

define i1 @not-implied-after-a-join(i8 %x, i8 %y) {
  %c = icmp slt i8 %x, %y
  br i1 %c, label %yes, label %join
yes:
  call void @use(i8 0)
  br label %join
join:
  %r = icmp eq i8 %x, %y
  ret i1 %r
}

define i8 @select-known-condition(i1 %c, i8 %x, i8 %y) {
  br i1 %c, label %yes, label %no
yes:
  %r = select i1 %c, i8 %x, i8 %y
  ret i8 %r
no:
  ret i8 0
}

define <2 x i1> @flip-strictness(<2 x i8> %x) {
  %r = icmp sle <2 x i8> %x, <i8 3, i8 9>
  ret <2 x i1> %r
}

define <2 x i1> @no-flip-at-the-limit(<2 x i8> %x) {
  %r = icmp sle <2 x i8> %x, <i8 3, i8 127>
  ret <2 x i1> %r
}

define i1 @compare-to-equality(i8 range(i8 4, 8) %x) {
  %r = icmp ult i8 %x, 5
  ret i1 %r
}

define i1 @compare-one-bit(i8 %x) {
  %a = and i8 %x, 4
  %r = icmp eq i8 %a, 4
  ret i1 %r
}

define i1 @compare-same-sign(i8 range(i8 0, 100) %x, i8 range(i8 0, 100) %y) {
  %r = icmp slt i8 %x, %y
  ret i1 %r
}

define i8 @extend-bit-test(i8 %x) {
  %c = icmp slt i8 %x, 0
  %r = zext i1 %c to i8
  ret i8 %r
}

define i8 @known-result(i8 %x) {
  %a = shl i8 %x, 4
  %r = and i8 %a, 15
  ret i8 %r
}

define i32 @signed-to-unsigned(i8 range(i8 0, 100) %x) {
  %r = sext i8 %x to i32
  ret i32 %r
}

define i8 @signed-to-unsigned-under-a-branch(i8 %x) {
  %c = icmp sgt i8 %x, 0
  br i1 %c, label %yes, label %no
yes:
  %r = sdiv i8 %x, 3
  ret i8 %r
no:
  ret i8 0
}

define i8 @disjoint-to-or(i8 %x, i8 range(i8 0, 16) %y) {
  %a = shl i8 %x, 4
  %r = add i8 %a, %y
  ret i8 %r
}

define i8 @borrowless-sub(i8 range(i8 0, 8) %x) {
  %r = sub i8 7, %x
  ret i8 %r
}

define i8 @urem-by-one-bit(i8 %x, i8 %n) {
  %p = shl nuw i8 1, %n
  call void @use(i8 %p)
  %r = urem i8 %x, %p
  ret i8 %r
}

define i8 @small-dividend(i8 range(i8 0, 8) %x) {
  %r = urem i8 %x, 9
  ret i8 %r
}

define i8 @known-overflow(i8 range(i8 0, 8) %x, i8 range(i8 0, 8) %y) {
  %r = call i8 @llvm.uadd.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}

define { i8, i1 } @known-overflow-checked(i8 range(i8 0, 8) %x, i8 range(i8 0, 8) %y) {
  %r = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 %y)
  ret { i8, i1 } %r
}

define i8 @known-choice(i8 range(i8 0, 8) %x) {
  %r = call i8 @llvm.umin.i8(i8 %x, i8 20)
  ret i8 %r
}

define i8 @count-of-non-zero(i8 range(i8 1, 0) %x) {
  %r = call i8 @llvm.cttz.i8(i8 %x, i1 false)
  ret i8 %r
}

define i8 @infer-no-wrap(i8 range(i8 0, 8) %x) {
  %r = add i8 %x, 3
  ret i8 %r
}

define i8 @infer-exact(i8 %x) {
  %a = mul i8 %x, 12
  call void @use(i8 %a)
  %r = ashr i8 %a, 2
  ret i8 %r
}

define i8 @infer-disjoint(i8 range(i8 0, 8) %x) {
  %r = or i8 %x, 16
  ret i8 %r
}

define i32 @infer-nneg(i8 range(i8 0, 8) %x) {
  %r = zext i8 %x to i32
  ret i32 %r
}

define i8 @infer-lossless-trunc(i32 range(i32 0, 200) %x) {
  %r = trunc i32 %x to i8
  ret i8 %r
}

declare void @llvm.assume(i1)

declare i8 @llvm.uadd.sat.i8(i8, i8)

declare { i8, i1 } @llvm.smul.with.overflow.i8(i8, i8)

declare i8 @llvm.umin.i8(i8, i8)

declare i8 @llvm.cttz.i8(i8, i1)
