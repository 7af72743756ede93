; Corners in which Intel's pass does less, or reuses more, than one would guess.
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"

@g = internal global <16 x float> zeroinitializer #2

define <8 x float> @saturated_twice(<8 x float> %a) #1 {
  %once = call <8 x float> @llvm.genx.sat.v8f32(<8 x float> %a)
  %twice = call <8 x float> @llvm.genx.sat.v8f32(<8 x float> %once)
  ret <8 x float> %twice
}

define void @copy_within_one_load() #1 {
  %l = load volatile <16 x float>, <16 x float>* @g
  %r = call <8 x float> @llvm.genx.rdregionf.v8f32.v16f32.i16(<16 x float> %l, i32 0, i32 8, i32 1, i16 0, i32 undef)
  %w = call <16 x float> @llvm.genx.wrregionf.v16f32.v8f32.i16.i1(<16 x float> %l, <8 x float> %r, i32 0, i32 8, i32 1, i16 32, i32 undef, i1 true)
  store volatile <16 x float> %w, <16 x float>* @g
  ret void
}

define <2 x i32> @inverse_at_hand(<2 x i1> %c, <2 x i32> %a, <2 x i32> %b) #1 {
  %not = xor <2 x i1> %c, <i1 true, i1 true>
  %first = select <2 x i1> %not, <2 x i32> %a, <2 x i32> %b
  %sum = add <2 x i32> %first, %b
  %second = select <2 x i1> %c, <2 x i32> %a, <2 x i32> %sum
  ret <2 x i32> %second
}

declare <8 x float> @llvm.genx.sat.v8f32(<8 x float>) #0
declare <8 x float> @llvm.genx.rdregionf.v8f32.v16f32.i16(<16 x float>, i32, i32, i32, i16, i32) #0
declare <16 x float> @llvm.genx.wrregionf.v16f32.v8f32.i16.i1(<16 x float>, <8 x float>, i32, i32, i32, i16, i32, i1) #0

attributes #0 = { nounwind readnone willreturn }
attributes #1 = { "CMStackCall" }
attributes #2 = { "genx_volatile" }
