; What instcombine does, and must not do, with the constructs of LLVM 23.
@text = constant [2 x b8] c"ab"

define float @rounded_decimal() {
  %r = fmul float 1.000000e-01, 3.000000e+00
  ret float %r
}

define double @bits() {
  %r = fdiv double 1.000000e+00, 0x1.8p1
  ret double %r
}

define x86_fp80 @long_double() {
  %r = fadd x86_fp80 1.000000e+00, 5.000000e-01
  ret x86_fp80 %r
}

define <2 x half> @infinite() {
  %r = fdiv <2 x half> splat (half -1.000000e+00), zeroinitializer
  ret <2 x half> %r
}

define i32 @payload() {
  %r = bitcast float -snan(0x5) to i32
  ret i32 %r
}

define float @denormal_may_be_flushed() denormal_fpenv(preservesign) {
  %r = fmul float 1.401300e-45, 2.000000e+00
  ret float %r
}

define float @denormal_is_kept() denormal_fpenv(ieee) {
  %r = fmul float 1.401300e-45, 2.000000e+00
  ret float %r
}

define float @zero_may_be_negative(i32 %x) {
  %f = uitofp nsz i32 %x to float
  %r = call float @llvm.fabs.f32(float %f)
  ret float %r
}

define float @flags_stay_in_order(i32 %x) {
  %half = lshr i32 %x, 1
  %r = sitofp ninf i32 %half to float
  ret float %r
}

define i16 @constant_bytes() {
  %r = bitcast <2 x b8> <b8 1, b8 2> to i16
  ret i16 %r
}

define b8 @byte_of_text() {
  %r = load b8, ptr getelementptr (i8, ptr @text, i64 1)
  ret b8 %r
}

define ptr @pointer_through_bytes(ptr %p) {
  %b = bitcast ptr %p to b64
  %r = bitcast b64 %b to ptr
  ret ptr %r
}

define b64 @bytes_through_a_number(b64 %b) {
  %i = bitcast b64 %b to i64
  %r = bitcast i64 %i to b64
  ret b64 %r
}

define i64 @no_bitcast_of_a_pointer_to_a_number(ptr %p) {
  %b = bitcast ptr %p to b64
  %r = bitcast b64 %b to i64
  ret i64 %r
}

define b16 @forwarded(ptr %p, b16 %b) {
  store b16 %b, ptr %p
  %r = load b16, ptr %p
  ret b16 %r
}

declare float @llvm.fabs.f32(float)
