; Intel's baling folds the magnitude of a constant by negating every lane if any is negative.
target triple = "genx64-unknown-unknown"

define <2 x i32> @distance(<2 x i32> %from) {
  %step = call <2 x i32> @llvm.genx.absi.v2i32(<2 x i32> <i32 -1, i32 2>)
  %to = add <2 x i32> %from, %step
  ret <2 x i32> %to
}

declare <2 x i32> @llvm.genx.absi.v2i32(<2 x i32>) nounwind readnone willreturn
