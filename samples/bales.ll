; Nine instructions become one of an Intel GPU. A read that two bales share is cloned.
target triple = "genx64-unknown-unknown"

; With a mask, writes saturate(b[1, 3, 5…] - |a[i + 8…]|) to the upper half of %old.
define <16 x float> @blend(<16 x float> %a, <16 x float> %b, <16 x float> %old, i16 %i, <32 x i1> %live) {
  %next = add i16 %i, 32
  %row = call <8 x float> @llvm.genx.rdregionf.v8f32.v16f32.i16(<16 x float> %a, i32 0, i32 8, i32 1, i16 %next, i32 undef)
  %size = call <8 x float> @llvm.fabs.v8f32(<8 x float> %row)
  %odd = call <8 x float> @llvm.genx.rdregionf.v8f32.v16f32.i16(<16 x float> %b, i32 0, i32 8, i32 2, i16 4, i32 undef)
  %rest = fsub <8 x float> %odd, %size
  %unit = call <8 x float> @llvm.genx.sat.v8f32(<8 x float> %rest)
  %on = call <8 x i1> @llvm.genx.rdpredregion.v8i1.v32i1(<32 x i1> %live, i32 8)
  %off = xor <8 x i1> %on, splat (i1 true)
  %new = call <16 x float> @llvm.genx.wrregionf.v16f32.v8f32.i16.v8i1(<16 x float> %old, <8 x float> %unit, i32 0, i32 8, i32 1, i16 32, i32 undef, <8 x i1> %off)
  ret <16 x float> %new
}

; The shift can read a region, but takes no modifier.
define <8 x i32> @share(<16 x i32> %a, <8 x i16> %count) {
  %tile = call <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32> %a, i32 8, i32 4, i32 1, i16 0, i32 undef)
  %wide = zext <8 x i16> %count to <8 x i32>
  %scaled = shl <8 x i32> %tile, %wide
  %mixed = xor <8 x i32> %scaled, %tile
  ret <8 x i32> %mixed
}

declare <8 x float> @llvm.genx.rdregionf.v8f32.v16f32.i16(<16 x float>, i32, i32, i32, i16, i32) #0
declare <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32>, i32, i32, i32, i16, i32) #0
declare <16 x float> @llvm.genx.wrregionf.v16f32.v8f32.i16.v8i1(<16 x float>, <8 x float>, i32, i32, i32, i16, i32, <8 x i1>) #0
declare <8 x i1> @llvm.genx.rdpredregion.v8i1.v32i1(<32 x i1>, i32) #0
declare <8 x float> @llvm.genx.sat.v8f32(<8 x float>) #0
declare <8 x float> @llvm.fabs.v8f32(<8 x float>)

attributes #0 = { nounwind readnone willreturn }
