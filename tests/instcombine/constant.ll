; Instructions whose operands are all constants.

define i8 @wraps() {
  %r = add i8 200, 100
  ret i8 %r
}

define i256 @wide() {
  %r = mul i256 340282366920938463463374607431768211457, -3
  ret i256 %r
}

define i8 @signed-division() {
  %r = sdiv i8 -7, 2
  ret i8 %r
}

define i8 @division-overflow() {
  %r = sdiv i8 -128, -1
  ret i8 %r
}

define i8 @shift-too-far() {
  %r = shl i8 1, 8
  ret i8 %r
}

define i8 @undef-even-product() {
  %r = mul i8 undef, 2
  ret i8 %r
}

define <3 x i8> @lanes() {
  %r = add <3 x i8> <i8 1, i8 poison, i8 3>, <i8 4, i8 5, i8 6>
  ret <3 x i8> %r
}

define <vscale x 2 x i8> @scalable() {
  %r = xor <vscale x 2 x i8> splat (i8 5), splat (i8 3)
  ret <vscale x 2 x i8> %r
}

define double @float-sum() {
  %r = fadd double 0.1, 0.2
  ret double %r
}

define half @half-quotient() {
  %r = fdiv half 1.0, 3.0
  ret half %r
}

define float @float-remainder() {
  %r = frem float -7.0, 2.0
  ret float %r
}

define float @negation() {
  %r = fneg float 0.0
  ret float %r
}

define i1 @unordered() {
  %r = fcmp ult double 0x7FF8000000000000, 1.0
  ret i1 %r
}

define i1 @signed-compare() {
  %r = icmp slt i8 -1, 1
  ret i1 %r
}

define i200 @extend() {
  %r = sext i8 -3 to i200
  ret i200 %r
}

define float @narrow-float() {
  %r = fptrunc double 0.1 to float
  ret float %r
}

define i8 @float-to-int() {
  %r = fptosi float -128.5 to i8
  ret i8 %r
}

define i8 @float-out-of-range() {
  %r = fptoui float 256.0 to i8
  ret i8 %r
}

define float @int-to-float() {
  %r = uitofp i64 -1 to float
  ret float %r
}

define i32 @lanes-to-bits() {
  %r = bitcast <2 x i16> <i16 1, i16 2> to i32
  ret i32 %r
}

define float @bits-to-float() {
  %r = bitcast i32 1065353216 to float
  ret float %r
}

define <2 x i8> @select-lanes() {
  %r = select <2 x i1> <i1 true, i1 false>, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle() {
  %r = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <2 x i32> <i32 3, i32 0>
  ret <2 x i8> %r
}

define i8 @extract() {
  %r = extractelement <2 x i8> <i8 1, i8 2>, i32 1
  ret i8 %r
}

define { i8, i8 } @insert() {
  %r = insertvalue { i8, i8 } zeroinitializer, i8 3, 1
  ret { i8, i8 } %r
}

define i8 @freeze() {
  %r = freeze i8 poison
  ret i8 %r
}

define i48 @bswap() {
  %r = call i48 @llvm.bswap.i48(i48 1108152157446)
  ret i48 %r
}

define i7 @bitreverse() {
  %r = call i7 @llvm.bitreverse.i7(i7 11)
  ret i7 %r
}

define i8 @ctlz() {
  %r = call i8 @llvm.ctlz.i8(i8 5, i1 true)
  ret i8 %r
}

define i8 @funnel() {
  %r = call i8 @llvm.fshr.i8(i8 1, i8 2, i8 9)
  ret i8 %r
}

define i8 @saturate() {
  %r = call i8 @llvm.ssub.sat.i8(i8 -100, i8 100)
  ret i8 %r
}

define { i8, i1 } @overflow() {
  %r = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 16, i8 17)
  ret { i8, i1 } %r
}

define double @floor() {
  %r = call double @llvm.floor.f64(double -1.5)
  ret double %r
}

define float @minimum() {
  %r = call float @llvm.minimum.f32(float 0.0, float -0.0)
  ret float %r
}

define i8 @reduce() {
  %r = call i8 @llvm.vector.reduce.smax.v2i8(<2 x i8> <i8 -1, i8 2>)
  ret i8 %r
}
