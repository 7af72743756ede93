; solved: a fault behind a hash of memory, in a loop
declare i32 @llvm.bswap.i32(i32)
define i1 @src(ptr %p) {
  br label %l
l:
  %i = phi i64 [0, %0], [%j, %l]
  %h = phi i32 [7, %0], [%m, %l]
  %a = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %a
  %s = shl i32 %h, 5
  %t = add i32 %s, %h
  %m = xor i32 %t, %v
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, 3
  br i1 %c, label %l, label %e
e:
  %u = call i32 @llvm.bswap.i32(i32 %m)
  %w = add i32 %u, %m
  %is = icmp eq i32 %w, 1515870810
  ret i1 %is
}
define i1 @tgt(ptr %p) {
  br label %l
l:
  %i = phi i64 [0, %0], [%j, %l]
  %h = phi i32 [7, %0], [%m, %l]
  %a = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %a
  %s = shl i32 %h, 5
  %t = add i32 %s, %h
  %m = xor i32 %t, %v
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, 3
  br i1 %c, label %l, label %e
e:
  %u = call i32 @llvm.bswap.i32(i32 %m)
  %w = add i32 %u, %m
  %is = icmp eq i32 %w, 1515870810
  ret i1 false
}

; solved: a fault behind a pointer in memory and the result of a call
declare i32 @g() memory(inaccessiblemem: readwrite)
declare i32 @llvm.bitreverse.i32(i32)
define i1 @src(ptr %p) {
  %q = load ptr, ptr %p
  %v = load i32, ptr %q
  %x = call i32 @g()
  %s = sub i32 %v, %x
  %u = call i32 @llvm.bitreverse.i32(i32 %s)
  %is = icmp eq i32 %u, 305419896
  ret i1 %is
}
define i1 @tgt(ptr %p) {
  %q = load ptr, ptr %p
  %v = load i32, ptr %q
  %x = call i32 @g()
  %s = sub i32 %v, %x
  %u = call i32 @llvm.bitreverse.i32(i32 %s)
  %is = icmp eq i32 %u, 305419896
  ret i1 false
}

; solved: a result that no choice of undef gives
define i32 @src() {
  %r = urem i32 undef, 5
  ret i32 %r
}
define i32 @tgt() {
  ret i32 5
}

; passed: one that some choice gives
define i32 @src() {
  %r = urem i32 undef, 5
  ret i32 %r
}
define i32 @tgt() {
  ret i32 4
}

; solved: one freeze becomes two
define i32 @src(i32 %x) {
  %a = freeze i32 %x
  %r = xor i32 %a, %a
  ret i32 %r
}
define i32 @tgt(i32 %x) {
  %a = freeze i32 %x
  %b = freeze i32 %x
  %r = xor i32 %a, %b
  ret i32 %r
}

; wrong: neither way of a frozen branch
define void @src(ptr %p) {
  %c = freeze i1 poison
  br i1 %c, label %t, label %e
t:
  store i8 1, ptr %p
  ret void
e:
  store i8 2, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  store i8 3, ptr %p
  ret void
}

; passed: one way of a frozen branch
define void @src(ptr %p) {
  %c = freeze i1 poison
  br i1 %c, label %t, label %e
t:
  store i8 1, ptr %p
  ret void
e:
  store i8 2, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  store i8 2, ptr %p
  ret void
}

; passed: the other way
define void @src(ptr %p) {
  %c = freeze i1 poison
  br i1 %c, label %t, label %e
t:
  store i8 1, ptr %p
  ret void
e:
  store i8 2, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  store i8 1, ptr %p
  ret void
}

; wrong: undef for a frozen value
define i64 @src() {
  %r = freeze i64 poison
  ret i64 %r
}
define i64 @tgt() {
  ret i64 undef
}

; not wrong: undef for either of two frozen values
define i8 @src() {
  %a = freeze i8 poison
  %b = freeze i8 poison
  %r = select i1 undef, i8 %a, i8 %b
  ret i8 %r
}
define i8 @tgt() {
  %r = and i8 undef, 1
  ret i8 %r
}

; wrong: the sign of a comparison of memory
declare i32 @memcmp(ptr, ptr, i64)
@a = constant i8 1
@b = constant i8 3
define i32 @src() {
  %r = call i32 @memcmp(ptr @b, ptr @a, i64 1)
  ret i32 %r
}
define i32 @tgt() {
  ret i32 0
}

; not wrong: its size
declare i32 @memcmp(ptr, ptr, i64)
@a = constant i8 1
@b = constant i8 3
define i32 @src() {
  %r = call i32 @memcmp(ptr @b, ptr @a, i64 1)
  ret i32 %r
}
define i32 @tgt() {
  ret i32 12345
}

; wrong: a loop that may never end goes
define void @src(i1 noundef %c) {
  br label %l
l:
  br i1 %c, label %l, label %e
e:
  ret void
}
define void @tgt(i1 noundef %c) {
  ret void
}

; not wrong: it had to end
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
define void @src(i1 noundef %c) {
  br label %l
l:
  br i1 %c, label %l, label %e, !llvm.loop !0
e:
  ret void
}
define void @tgt(i1 noundef %c) {
  ret void
}

; not wrong: its function had to make progress
define void @src(i1 noundef %c) mustprogress {
  br label %l
l:
  br i1 %c, label %l, label %e
e:
  ret void
}
define void @tgt(i1 noundef %c) mustprogress {
  ret void
}

; wrong: it now has to end
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
define void @src(i1 noundef %c) {
  br label %l
l:
  br i1 %c, label %l, label %e
e:
  ret void
}
define void @tgt(i1 noundef %c) {
  br label %l
l:
  br i1 %c, label %l, label %e, !llvm.loop !0
e:
  ret void
}

; not wrong: only an inner loop, which does end, has to
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
define void @src() {
  br label %o
o:
  br label %o
}
define void @tgt() {
  br label %o
o:
  br label %l
l:
  %c = phi i1 [true, %o], [false, %l]
  br i1 %c, label %l, label %o2, !llvm.loop !0
o2:
  br label %o
}

; wrong: there is memory at null
define i1 @src(ptr %p) null_pointer_is_valid {
  store i8 0, ptr %p
  %c = icmp ne ptr %p, null
  ret i1 %c
}
define i1 @tgt(ptr %p) null_pointer_is_valid {
  store i8 0, ptr %p
  ret i1 true
}

; wrong: a new store may hit a constant
define i32 @src(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt(ptr %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret i32 %v
}

; not wrong: the object is `writable`
define i32 @src(ptr noalias writable dereferenceable(4) %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt(ptr noalias writable dereferenceable(4) %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret i32 %v
}

; wrong: a callee returns the slot that it was given
declare ptr @g(ptr)
define i8 @src() {
  %a = alloca i8
  %q = call ptr @g(ptr %a)
  store i8 1, ptr %a
  store i8 2, ptr %q
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt() {
  %a = alloca i8
  %q = call ptr @g(ptr %a)
  store i8 1, ptr %a
  store i8 2, ptr %q
  ret i8 1
}

; not wrong: it may not keep it
declare ptr @g(ptr captures(none))
define i8 @src() {
  %a = alloca i8
  %q = call ptr @g(ptr %a)
  store i8 1, ptr %a
  store i8 2, ptr %q
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt() {
  %a = alloca i8
  %q = call ptr @g(ptr %a)
  store i8 1, ptr %a
  store i8 2, ptr %q
  ret i8 1
}

; not wrong: a result gains an extension
define i8 @src(i8 %x) {
  ret i8 %x
}
define zeroext i8 @tgt(i8 %x) {
  ret i8 %x
}

; not wrong: an internal function changes its convention
define internal i8 @src(i8 %x) {
  ret i8 %x
}
define internal fastcc i8 @tgt(i8 %x) {
  ret i8 %x
}

; wrong: pointers of 16 bits
target datalayout = "e-p:16:16"
@g = global i16 0
define i16 @src(ptr %p) {
  %a = alloca ptr
  store ptr %p, ptr %a
  %q = load ptr, ptr %a
  store i16 1, ptr @g
  store i16 2, ptr %q
  %v = load i16, ptr @g
  ret i16 %v
}
define i16 @tgt(ptr %p) {
  store i16 1, ptr @g
  store i16 2, ptr %p
  ret i16 1
}

; wrong: pointers of 16 bits in one address space
target datalayout = "e-p1:16:16"
define i8 @src(ptr addrspace(1) %p, ptr %q) {
  %v = load i8, ptr addrspace(1) %p
  store i8 %v, ptr %q
  ret i8 %v
}
define i8 @tgt(ptr addrspace(1) %p, ptr %q) {
  %v = load i8, ptr addrspace(1) %p
  ret i8 %v
}

; wrong: a scalable vector is taken for a fixed one
declare i64 @llvm.vscale.i64()
declare <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
define i64 @src() {
  %s = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %n = call i64 @llvm.vscale.i64()
  %i = add i64 %n, 0
  %r = extractelement <vscale x 2 x i64> %s, i64 %i
  ret i64 %r
}
define i64 @tgt() {
  ret i64 1
}

; tested: it is not
declare i64 @llvm.vscale.i64()
declare <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
define i64 @src() {
  %s = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %n = call i64 @llvm.vscale.i64()
  %i = add i64 %n, 0
  %r = extractelement <vscale x 2 x i64> %s, i64 %i
  ret i64 %r
}
define i64 @tgt() {
  %n = call i64 @llvm.vscale.i64()
  ret i64 %n
}

; not wrong: its length is fixed
declare i64 @llvm.vscale.i64()
declare <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
define i64 @src() vscale_range(1,1) {
  %s = call <vscale x 2 x i64> @llvm.stepvector.nxv2i64()
  %n = call i64 @llvm.vscale.i64()
  %i = add i64 %n, 0
  %r = extractelement <vscale x 2 x i64> %s, i64 %i
  ret i64 %r
}
define i64 @tgt() vscale_range(1,1) {
  ret i64 1
}

; wrong: scalable vectors in memory
define void @src(ptr %p, <vscale x 4 x i32> %v) {
  %r = add <vscale x 4 x i32> %v, splat (i32 1)
  store <vscale x 4 x i32> %r, ptr %p
  ret void
}
define void @tgt(ptr %p, <vscale x 4 x i32> %v) {
  %r = or <vscale x 4 x i32> %v, splat (i32 1)
  store <vscale x 4 x i32> %r, ptr %p
  ret void
}

; wrong: two scalings round twice
declare float @llvm.ldexp.f32.i32(float, i32)
define float @src(float %x) {
  %a = call float @llvm.ldexp.f32.i32(float %x, i32 -140)
  %r = call float @llvm.ldexp.f32.i32(float %a, i32 140)
  ret float %r
}
define float @tgt(float %x) {
  ret float %x
}

; tested: a scaling becomes a product
declare float @llvm.ldexp.f32.i32(float, i32)
define float @src(float %x) {
  %r = call float @llvm.ldexp.f32.i32(float %x, i32 3)
  ret float %r
}
define float @tgt(float %x) {
  %r = fmul float %x, 8.0
  ret float %r
}

; wrong: a quotient is rounded the wrong way
declare float @llvm.experimental.constrained.fdiv.f32(float, float, metadata, metadata)
define float @src() strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float 3.0, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
define float @tgt() strictfp {
  ret float 0x3FD5555560000000
}

; not wrong: it is rounded the right way
declare float @llvm.experimental.constrained.fdiv.f32(float, float, metadata, metadata)
define float @src() strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float 3.0, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
define float @tgt() strictfp {
  ret float 0x3FD5555540000000
}

; not wrong: only results are flushed
declare i1 @llvm.is.fpclass.f32(float, i32)
define i1 @src(float %x) "denormal-fp-math"="preserve-sign,ieee" {
  %c = fcmp oeq float %x, 0.0
  ret i1 %c
}
define i1 @tgt(float %x) "denormal-fp-math"="preserve-sign,ieee" {
  %c = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %c
}

; wrong: operands of this type are flushed
declare i1 @llvm.is.fpclass.f32(float, i32)
define i1 @src(float %x) "denormal-fp-math-f32"="ieee,positive-zero" {
  %c = fcmp oeq float %x, 0.0
  ret i1 %c
}
define i1 @tgt(float %x) "denormal-fp-math-f32"="ieee,positive-zero" {
  %c = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %c
}
