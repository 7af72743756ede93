; What the interpreter makes of the intrinsics. Each function's result stands above it.

; RESULT: <4 x i8> <i8 1, i8 3, i8 5, i8 7>
define <4 x i8> @rows() {
  %r = call <4 x i8> @llvm.genx.rdregioni.a(<8 x i8> <i8 0, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7>, i32 4, i32 2, i32 2, i16 1, i32 undef)
  ret <4 x i8> %r
}

; RESULT: <4 x i16> <i16 3, i16 4, i16 0, i16 1>
define <4 x i16> @offset_for_each_row() {
  %r = call <4 x i16> @llvm.genx.rdregioni.b(<5 x i16> <i16 0, i16 1, i16 2, i16 3, i16 4>, i32 9, i32 2, i32 1, <2 x i16> <i16 6, i16 0>, i32 undef)
  ret <4 x i16> %r
}

; RESULT: <4 x i16> <i16 0, i16 0, i16 0, i16 8>
define <4 x i16> @masked_write() {
  %w = call <4 x i16> @llvm.genx.wrregioni(<4 x i16> zeroinitializer, <2 x i16> <i16 7, i16 8>, i32 0, i32 2, i32 2, i16 2, i32 undef, <2 x i1> <i1 false, i1 true>)
  ret <4 x i16> %w
}

; RESULT: <4 x i1> <i1 false, i1 false, i1 false, i1 true>
define <4 x i1> @predicates() {
  %p = call <2 x i1> @llvm.genx.rdpredregion(<4 x i1> <i1 false, i1 true, i1 true, i1 false>, i32 1)
  %w = call <4 x i1> @llvm.genx.wrpredpredregion(<4 x i1> zeroinitializer, <2 x i1> %p, i32 2, <4 x i1> <i1 true, i1 true, i1 false, i1 true>)
  ret <4 x i1> %w
}

; RESULT: <3 x i8> <i8 0, i8 100, i8 -1>
define <3 x i8> @signed_to_unsigned() {
  %s = call <3 x i8> @llvm.genx.ustrunc.sat(<3 x i16> <i16 -5, i16 100, i16 300>)
  ret <3 x i8> %s
}

; RESULT: <4 x i8> <i8 0, i8 2, i8 4, i8 0>
define <4 x i8> @unit_interval() {
  %s = call <4 x float> @llvm.genx.sat(<4 x float> <float -3.0, float 0.5, float 7.0, float 0x7FF8000000000000>)
  %m = fmul <4 x float> %s, splat (float 4.0)
  %i = fptoui <4 x float> %m to <4 x i8>
  ret <4 x i8> %i
}

declare <4 x i8> @llvm.genx.rdregioni.a(<8 x i8>, i32, i32, i32, i16, i32)
declare <4 x i16> @llvm.genx.rdregioni.b(<5 x i16>, i32, i32, i32, <2 x i16>, i32)
declare <4 x i16> @llvm.genx.wrregioni(<4 x i16>, <2 x i16>, i32, i32, i32, i16, i32, <2 x i1>)
declare <2 x i1> @llvm.genx.rdpredregion(<4 x i1>, i32)
declare <4 x i1> @llvm.genx.wrpredpredregion(<4 x i1>, <2 x i1>, i32, <4 x i1>)
declare <3 x i8> @llvm.genx.ustrunc.sat(<3 x i16>)
declare <4 x float> @llvm.genx.sat(<4 x float>)
