; Each function is named after the fold that it fires, or that it must not.

target triple = "powerpc64le-unknown-linux-gnu"

define <4 x i32> @target-intrinsic(ptr align 16 %p) {
  %r = call <4 x i32> @llvm.ppc.altivec.lvx(ptr %p)
  ret <4 x i32> %r
}

define <4 x i32> @an-unaligned-load-stays(ptr align 8 %p) {
  %r = call <4 x i32> @llvm.ppc.altivec.lvx(ptr %p)
  ret <4 x i32> %r
}

declare <4 x i32> @llvm.ppc.altivec.lvx(ptr)
