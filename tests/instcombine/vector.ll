; Each function is named after the fold that it fires, or that it must not.

define <2 x i8> @operate-before-shuffling(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = add <2 x i8> %s, <i8 1, i8 2>
  ret <2 x i8> %r
}

define <2 x i8> @an-unread-divisor-is-safe(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %r = udiv <2 x i8> %s, <i8 3, i8 3>
  ret <2 x i8> %r
}

define i8 @lane-out-of-range(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i64 2
  ret i8 %r
}

define i8 @extract-known-lane(<2 x i8> %v, i8 %x, i8 %y) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %y, i64 1
  %r = extractelement <2 x i8> %b, i64 0
  ret i8 %r
}

define i8 @lane-index-to-i64(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i32 1
  ret i8 %r
}

define i8 @extract-from-source(<2 x i8> %v, <2 x i8> %w) {
  %s = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 1, i32 2>
  %r = extractelement <2 x i8> %s, i64 1
  ret i8 %r
}

define i8 @scalarize(<2 x i8> %v) {
  %a = mul <2 x i8> %v, <i8 3, i8 5>
  %r = extractelement <2 x i8> %a, i64 1
  ret i8 %r
}

define <2 x i8> @insert-nothing(<2 x i8> %v) {
  %x = extractelement <2 x i8> %v, i64 1
  %r = insertelement <2 x i8> %v, i8 %x, i64 1
  ret <2 x i8> %r
}

define <4 x i8> @order-insertions(<4 x i8> %v, i8 %x, i8 %y) {
  %a = insertelement <4 x i8> %v, i8 %x, i64 2
  %r = insertelement <4 x i8> %a, i8 %y, i64 0
  ret <4 x i8> %r
}

define <2 x float> @insert-before-casting(i32 %x) {
  %f = bitcast i32 %x to float
  %r = insertelement <2 x float> poison, float %f, i64 1
  ret <2 x float> %r
}

define <4 x i8> @insertions-to-shuffle(<4 x i8> %v, <4 x i8> %w) {
  %x = extractelement <4 x i8> %w, i64 3
  %y = extractelement <4 x i8> %w, i64 0
  %a = insertelement <4 x i8> %v, i8 %x, i64 1
  %r = insertelement <4 x i8> %a, i8 %y, i64 2
  ret <4 x i8> %r
}

define <4 x i8> @insert-constants(<4 x i8> %v) {
  %a = insertelement <4 x i8> %v, i8 7, i64 1
  %r = insertelement <4 x i8> %a, i8 9, i64 2
  ret <4 x i8> %r
}

define <2 x i8> @insertions-to-splat(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %r = insertelement <2 x i8> %a, i8 %x, i64 1
  ret <2 x i8> %r
}

define <4 x i8> @insert-into-shuffle(i8 %x) {
  %a = insertelement <4 x i8> poison, i8 %x, i64 0
  %s = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 0, i32 0, i32 0, i32 poison>
  %r = insertelement <4 x i8> %s, i8 %x, i64 3
  ret <4 x i8> %r
}

define <2 x i8> @shuffle-identity(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = shufflevector <2 x i8> %s, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-one-source(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 3, i32 0>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-poison-lanes(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @blend-first-source(<2 x i8> %v, <2 x i8> %w) {
  %r = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 2, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @splat-from-lane-zero(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 1
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}

declare void @use(<2 x i8>)

define <2 x i8> @shuffle-past-insertion(<2 x i8> %v, <2 x i8> %w, i8 %x) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  call void @use(<2 x i8> %a)
  %r = shufflevector <2 x i8> %a, <2 x i8> %w, <2 x i32> <i32 1, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-to-insertion(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> <i8 4, i8 5>, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @merge-shuffles(<4 x i8> %v, <4 x i8> %w) {
  %s = shufflevector <4 x i8> %v, <4 x i8> %w, <4 x i32> <i32 3, i32 4, i32 1, i32 7>
  %r = shufflevector <4 x i8> %s, <4 x i8> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-once(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %b = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = sub <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x i8> @a-division-keeps-its-shuffles(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %b = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %r = udiv <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x i8> @opposite-blends(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 0, i32 3>
  %b = shufflevector <2 x i8> %w, <2 x i8> %v, <2 x i32> <i32 0, i32 3>
  %r = mul <2 x i8> %a, %b
  ret <2 x i8> %r
}

define i8 @reduce-in-any-order(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> %s)
  ret i8 %r
}

define <2 x i8> @splat-once(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 0, i32 0>
  %b = sub <2 x i8> %a, %w
  %r = shufflevector <2 x i8> %b, <2 x i8> poison, <2 x i32> <i32 0, i32 0>
  ret <2 x i8> %r
}

define <2 x float> @shuffle-before-operating(<2 x float> %v, <2 x float> %w) {
  %a = fneg <2 x float> %v
  %b = fneg <2 x float> %w
  %r = shufflevector <2 x float> %a, <2 x float> %b, <2 x i32> <i32 1, i32 2>
  ret <2 x float> %r
}

define <2 x i8> @blend-constants(<2 x i8> %v) {
  %a = add <2 x i8> %v, <i8 1, i8 2>
  %b = add <2 x i8> %v, <i8 3, i8 4>
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}

define <2 x i8> @narrow-select(<2 x i1> %c, <4 x i8> %v, <4 x i8> %w) {
  %p = shufflevector <2 x i1> %c, <2 x i1> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %s = select <4 x i1> %p, <4 x i8> %v, <4 x i8> %w
  %r = shufflevector <4 x i8> %s, <4 x i8> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @evaluate-shuffled(i8 %x, i8 %y) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %y, i64 1
  %s = add <2 x i8> %b, <i8 5, i8 7>
  %r = shufflevector <2 x i8> %s, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define i16 @bitcast-to-extraction(<4 x i8> %v) {
  %s = shufflevector <4 x i8> %v, <4 x i8> poison, <2 x i32> <i32 2, i32 3>
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}

define <1 x i8> @bitcast-to-insertion(i8 %x) {
  %r = bitcast i8 %x to <1 x i8>
  ret <1 x i8> %r
}

define i8 @trunc-to-extraction(<4 x i8> %v) {
  %b = bitcast <4 x i8> %v to i32
  %s = lshr i32 %b, 16
  %r = trunc i32 %s to i8
  ret i8 %r
}

define i8 @extract-from-scalar(i32 %x) {
  %b = bitcast i32 %x to <4 x i8>
  %r = extractelement <4 x i8> %b, i64 1
  ret i8 %r
}

declare i8 @llvm.vector.reduce.add.v2i8(<2 x i8>)
