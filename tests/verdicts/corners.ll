; not wrong: arcp-ok
define float @src(float %x, float %y) {
  %r = fdiv arcp float %x, 10.0
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fmul arcp float %x, 0x3FB99999A0000000
  ret float %r
}

; not wrong: assume-undef
declare void @llvm.assume(i1)
define i8 @src(i8 %x) {
  call void @llvm.assume(i1 undef)
  ret i8 %x
}
define i8 @tgt(i8 %x) {
  unreachable
}

; not wrong: be-store
target datalayout = "E"
define i8 @src(ptr %p) {
  store i32 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt(ptr %p) {
  store i32 1, ptr %p
  ret i8 0
}

; not wrong: denorm-class-ok
declare i1 @llvm.is.fpclass.f32(float,i32)
define i1 @src(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = fcmp oeq float %x, 0.0
  ret i1 %c
}
define i1 @tgt(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = call i1 @llvm.is.fpclass.f32(float %x, i32 240)
  ret i1 %c
}

; not wrong: drop-readnone-ok
declare void @f() nounwind willreturn memory(none)
define void @src() {
  call void @f()
  ret void
}
define void @tgt() {
  ret void
}

; not wrong: extern-weak-ok
@a = external global i8
define i1 @src() {
  %c = icmp eq ptr @a, null
  ret i1 %c
}
define i1 @tgt() {
  ret i1 false
}

; not wrong: fadd0nsz
define float @src(float %x, float %y) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}
define float @tgt(float %x, float %y) {
  ret float %x
}

; not wrong: faddm0
define float @src(float %x, float %y) {
  %r = fadd float %x, -0.0
  ret float %r
}
define float @tgt(float %x, float %y) {
  ret float %x
}

; not wrong: fn-align
target datalayout = "Fn32"
declare void @a() align 256
define i64 @src() {
  %i = ptrtoint ptr @a to i64
  %r = and i64 %i, 255
  ret i64 %r
}
define i64 @tgt() {
  ret i64 0
}

; not wrong: fsub-fneg
define float @src(float %x, float %y) {
  %r = fsub float -0.0, %x
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fneg float %x
  ret float %r
}

; not wrong: global-align
@a = global i8 0, align 4096
define i64 @src() {
  %i = ptrtoint ptr @a to i64
  %r = and i64 %i, 4095
  ret i64 %r
}
define i64 @tgt() {
  ret i64 0
}

; not wrong: hoist-div-over-volatile-load
define i8 @src(ptr %p, i8 %x) {
  %v = load volatile i8, ptr %p
  %d = udiv i8 1, %x
  ret i8 %d
}
define i8 @tgt(ptr %p, i8 %x) {
  %d = udiv i8 1, %x
  %v = load volatile i8, ptr %p
  ret i8 %d
}

; not wrong: inalloca-dse
define void @src(ptr inalloca(i8) %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt(ptr inalloca(i8) %p) {
  ret void
}

; not wrong: md-invariant-call
!0 = !{}
declare void @g(ptr)
define i8 @src(ptr %p) {
  %a = load i8, ptr %p, !invariant.load !0
  call void @g(ptr %p)
  %b = load i8, ptr %p, !invariant.load !0
  ret i8 %b
}
define i8 @tgt(ptr %p) {
  %a = load i8, ptr %p, !invariant.load !0
  call void @g(ptr %p)
  ret i8 %a
}

; not wrong: md-tbaa-const
!0 = !{!1,!1,i64 0,i64 1}
!1 = !{!"int", !2, i64 0}
!2 = !{!"r"}
define i32 @src(ptr %p, ptr %q) {
  %a = load i32, ptr %p, !tbaa !0
  store i32 1, ptr %q
  %b = load i32, ptr %p, !tbaa !0
  %r = sub i32 %a, %b
  ret i32 %r
}
define i32 @tgt(ptr %p, ptr %q) {
  store i32 1, ptr %q
  ret i32 0
}

; not wrong: p32-ptrtoint
target datalayout = "p:32:32"
define i64 @src(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %r = lshr i64 %a, 32
  ret i64 %r
}
define i64 @tgt(ptr %p) {
  ret i64 0
}

; not wrong: ptr-null-replace
define ptr @src(ptr %p) {
  %c = icmp eq ptr %p, null
  %r = select i1 %c, ptr null, ptr %p
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  ret ptr %p
}

; not wrong: rmw-or0
define i8 @src(ptr %p) {
  %v = atomicrmw add ptr %p, i8 0 monotonic
  ret i8 %v
}
define i8 @tgt(ptr %p) {
  %v = atomicrmw or ptr %p, i8 0 monotonic
  ret i8 %v
}

; not wrong: select-nnan-arm
define float @src(i1 %c, float %x) {
  %r = select nnan i1 %c, float %x, float 0x7FF8000000000000
  ret float %r
}
define float @tgt(i1 %c, float %x) {
  ret float %x
}

; not wrong: spec-byref
define i32 @src(i1 %c, ptr byref(i32) align 4 %p) {
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p, align 4
  ret i32 %v
b:
  ret i32 0
}
define i32 @tgt(i1 %c, ptr byref(i32) align 4 %p) {
  %v = load i32, ptr %p, align 4
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; not wrong: spec-dereferenceable
define i32 @src(i1 %c, ptr dereferenceable(4) align 4 %p) {
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p, align 4
  ret i32 %v
b:
  ret i32 0
}
define i32 @tgt(i1 %c, ptr dereferenceable(4) align 4 %p) {
  %v = load i32, ptr %p, align 4
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; not wrong: switch-undef
define i8 @src() {
  switch i8 undef, label %a []
a:
  ret i8 1
}
define i8 @tgt() {
  unreachable
}

; not wrong: triple-amdgcn
target triple = "amdgcn-amd-amdhsa"
define ptr @src(ptr %p) {
  %r = getelementptr {i8, i64}, ptr %p, i32 0, i32 1
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 8
  ret ptr %r
}

; not wrong: triple-loongarch64
target triple = "loongarch64-unknown-linux-gnu"
define ptr @src(ptr %p) {
  %r = getelementptr {i8, i64}, ptr %p, i32 0, i32 1
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 8
  ret ptr %r
}

; not wrong: triple-nvptx64
target triple = "nvptx64-nvidia-cuda"
define ptr @src(ptr %p) {
  %r = getelementptr {i8, i64}, ptr %p, i32 0, i32 1
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 8
  ret ptr %r
}

; not wrong: triple-s390x
target triple = "s390x-unknown-linux-gnu"
define ptr @src(ptr %p) {
  %r = getelementptr {i8, i64}, ptr %p, i32 0, i32 1
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 8
  ret ptr %r
}

; not wrong: udiv-undef
define i8 @src(i8 %x) {
  %r = udiv i8 %x, undef
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  unreachable
}

; not proved: abi-cc
define i8 @src(i8 %x) {
  ret i8 %x
}
define fastcc i8 @tgt(i8 %x) {
  ret i8 %x
}

; not proved: abi-signext
define signext i8 @src(i8 %x) {
  ret i8 %x
}
define zeroext i8 @tgt(i8 %x) {
  ret i8 %x
}

; not proved: abi-signext32
define signext i16 @src(i32 %x) {
  %t = trunc i32 %x to i16
  ret i16 %t
}
define zeroext i16 @tgt(i32 %x) {
  %t = trunc i32 %x to i16
  ret i16 %t
}

; not proved: alloca-align
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @g(ptr)
define void @src() {
  %a = alloca i8, align 16
  call void @g(ptr %a)
  ret void
}
define void @tgt() {
  %a = alloca i8, align 1
  call void @g(ptr %a)
  ret void
}

; not proved: assume-bundle-add
declare void @llvm.assume(i1)
define void @src(ptr %p) {
  call void @llvm.assume(i1 true)
  ret void
}
define void @tgt(ptr %p) {
  call void @llvm.assume(i1 true) ["nonnull"(ptr %p)]
  ret void
}

; not proved: atomic-weaken
define i8 @src(ptr %p) {
  %v = load atomic i8, ptr %p seq_cst, align 1
  ret i8 %v
}
define i8 @tgt(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1
  ret i8 %v
}

; not proved: attr-initializes
define void @src(ptr %p) {
  ret void
}
define void @tgt(ptr initializes((0,4)) %p) {
  ret void
}

; not proved: attr-nounwind
declare void @f()
define void @src() {
  call void @f()
  ret void
}
define void @tgt() nounwind {
  call void @f()
  ret void
}

; not proved: attr-npv-drop
define i8 @src(ptr %p) null_pointer_is_valid {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; not proved: attr-range
define i32 @src(i32 %x) {
  ret i32 %x
}
define range(i32 0, 10) i32 @tgt(i32 %x) {
  ret i32 %x
}

; not proved: attr-returned
define i32 @src(i32 %x) {
  ret i32 0
}
define i32 @tgt(i32 returned %x) {
  ret i32 0
}

; not proved: attr-willreturn
declare void @f()
define void @src() {
  call void @f()
  ret void
}
define void @tgt() willreturn {
  call void @f()
  ret void
}

; not proved: be-bitcast
target datalayout = "E"
define i8 @src(<2 x i8> noundef %x) {
  %a = bitcast <2 x i8> %x to i16
  %r = trunc i16 %a to i8
  ret i8 %r
}
define i8 @tgt(<2 x i8> noundef %x) {
  %r = extractelement <2 x i8> %x, i32 0
  ret i8 %r
}

; not proved: bundle-drop
declare void @f()
define void @src() {
  call void @f() ["deopt"(i32 1)]
  ret void
}
define void @tgt() {
  call void @f()
  ret void
}

; not proved: bundle-readnone
declare void @f() nounwind willreturn memory(none)
define void @src() {
  call void @f() ["foo"(i32 1)]
  ret void
}
define void @tgt() {
  ret void
}

; not proved: call-byval-type
declare void @g(ptr)
define void @src(ptr %x) {
  call void @g(ptr byval(i64) %x)
  ret void
}
define void @tgt(ptr %x) {
  call void @g(ptr byval(i8) %x)
  ret void
}

; not proved: canon-drop
declare float @llvm.canonicalize.f32(float)
define float @src(float %x, float %y) {
  %r = call float @llvm.canonicalize.f32(float %x)
  ret float %r
}
define float @tgt(float %x, float %y) {
  ret float %x
}

; not proved: convergent-hoist
declare i64 @ballot(i1) convergent nounwind willreturn memory(none)
define i64 @src(i1 noundef %c) convergent {
  br i1 %c, label %t, label %e
t:
  %b = call i64 @ballot(i1 true)
  ret i64 %b
e:
  %d = call i64 @ballot(i1 true)
  ret i64 %d
}
define i64 @tgt(i1 noundef %c) convergent {
  %b = call i64 @ballot(i1 true)
  ret i64 %b
}

; not proved: denorm-class
declare i1 @llvm.is.fpclass.f32(float,i32)
define i1 @src(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = fcmp oeq float %x, 0.0
  ret i1 %c
}
define i1 @tgt(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %c
}

; not proved: denorm23-class
declare i1 @llvm.is.fpclass.f32(float,i32)
define i1 @src(float %x) denormal_fpenv(preservesign) {
  %c = fcmp oeq float %x, 0.0
  ret i1 %c
}
define i1 @tgt(float %x) denormal_fpenv(preservesign) {
  %c = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %c
}

; not proved: ext-init
@a = externally_initialized constant i8 1
define i8 @src() {
  %v = load i8, ptr @a
  ret i8 %v
}
define i8 @tgt() {
  ret i8 1
}

; not proved: extern-weak-fn
declare extern_weak void @a()
define i1 @src() {
  %c = icmp eq ptr @a, null
  ret i1 %c
}
define i1 @tgt() {
  ret i1 false
}

; not proved: extern-weak
@a = extern_weak global i8
define i1 @src() {
  %c = icmp eq ptr @a, null
  ret i1 %c
}
define i1 @tgt() {
  ret i1 false
}

; not proved: fadd0
define float @src(float %x, float %y) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @tgt(float %x, float %y) {
  ret float %x
}

; not proved: fence-drop-mem
define void @src(ptr %p) {
  store i8 1, ptr %p
  fence release
  ret void
}
define void @tgt(ptr %p) {
  store i8 1, ptr %p
  ret void
}

; not proved: fence-weaken
define i8 @src(i8 %x) {
  fence seq_cst
  ret i8 %x
}
define i8 @tgt(i8 %x) {
  fence acquire
  ret i8 %x
}

; not proved: flag-disjoint
define i32 @src(i32 %x, i32 %y) {
  %r = or i32 %x, %y
  ret i32 %r
}
define i32 @tgt(i32 %x, i32 %y) {
  %r = or disjoint i32 %x, %y
  ret i32 %r
}

; not proved: flag-exact
define i32 @src(i32 %x, i32 %y) {
  %r = ashr i32 %x, %y
  ret i32 %r
}
define i32 @tgt(i32 %x, i32 %y) {
  %r = ashr exact i32 %x, %y
  ret i32 %r
}

; not proved: flag-mulshl
define i32 @src(i32 %x, i32 %y) {
  %r = mul nsw i32 %x, -2147483648
  ret i32 %r
}
define i32 @tgt(i32 %x, i32 %y) {
  %r = shl nsw i32 %x, 31
  ret i32 %r
}

; not proved: flag-nneg
define i64 @src(i32 %x) {
  %r = zext i32 %x to i64
  ret i64 %r
}
define i64 @tgt(i32 %x) {
  %r = zext nneg i32 %x to i64
  ret i64 %r
}

; not proved: flag-nsw
define i32 @src(i32 %x, i32 %y) {
  %r = add i32 %x, %y
  ret i32 %r
}
define i32 @tgt(i32 %x, i32 %y) {
  %r = add nsw i32 %x, %y
  ret i32 %r
}

; not proved: flag-samesign
define i1 @src(i32 %x, i32 %y) {
  %r = icmp eq i32 %x, %y
  ret i1 %r
}
define i1 @tgt(i32 %x, i32 %y) {
  %r = icmp samesign eq i32 %x, %y
  ret i1 %r
}

; not proved: flag-shlnsw
define i32 @src(i32 %x, i32 %y) {
  %r = shl nuw i32 %x, %y
  ret i32 %r
}
define i32 @tgt(i32 %x, i32 %y) {
  %r = shl nsw i32 %x, %y
  ret i32 %r
}

; not proved: flag-trunc
define i1 @src(i32 %x) {
  %r = trunc nuw i32 %x to i1
  ret i1 %r
}
define i1 @tgt(i32 %x) {
  %r = trunc nsw i32 %x to i1
  ret i1 %r
}

; not proved: fmf-afn
define float @src(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fdiv afn float %x, %y
  ret float %r
}

; not proved: fmf-arcp
define float @src(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fdiv arcp float %x, %y
  ret float %r
}

; not proved: fmf-contract
define float @src(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fdiv contract float %x, %y
  ret float %r
}

; not proved: fmf-reassoc
define float @src(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fdiv reassoc float %x, %y
  ret float %r
}

; not proved: fmul1-intro
define float @src(float %x) {
  ret float %x
}
define float @tgt(float %x) {
  %r = fmul float %x, 1.0
  ret float %r
}

; not proved: fneg-fsub
define float @src(float %x, float %y) {
  %r = fneg float %x
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fsub float -0.0, %x
  ret float %r
}

; not proved: fptosi-half-inf
declare i32 @llvm.fptosi.sat.i32.f16(half)
define i32 @src(half %x) {
  %r = call i32 @llvm.fptosi.sat.i32.f16(half %x)
  ret i32 %r
}
define i32 @tgt(half %x) {
  %r = fptosi half %x to i32
  ret i32 %r
}

; not proved: fptoui-neg
define i8 @src(float %x) {
  %r = fptoui float %x to i8
  ret i8 %r
}
define i8 @tgt(float %x) {
  %r = fptosi float %x to i8
  ret i8 %r
}

; not proved: fptoui-small-neg
define i8 @src() {
  %r = fptoui float -0.5 to i8
  ret i8 %r
}
define i8 @tgt() {
  ret i8 poison
}

; not proved: freeze-drop-after-div
define i8 @src(i8 %x) {
  %o = or i8 %x, 1
  %d = udiv i8 1, %o
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}

; not proved: freeze-drop
define i8 @src(i8 %x) {
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}

; not proved: freeze-dup
define i32 @src(i32 %x) {
  %f = freeze i32 %x
  %s = sub i32 %f, %f
  ret i32 %s
}
define i32 @tgt(i32 %x) {
  %f = freeze i32 %x
  %g = freeze i32 %x
  %s = sub i32 %f, %g
  ret i32 %s
}

; not proved: gep-diff
define ptr @src(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %d = sub i64 %b, %a
  %r = getelementptr i8, ptr %p, i64 %d
  ret ptr %r
}
define ptr @tgt(ptr %p, ptr %q) {
  ret ptr %q
}

; not proved: gep-nuw
define ptr @src(ptr %p, i64 %i) {
  %r = getelementptr inbounds i8, ptr %p, i64 %i
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %i) {
  %r = getelementptr inbounds nuw i8, ptr %p, i64 %i
  ret ptr %r
}

; not proved: gep-swap
define ptr @src(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %r = getelementptr inbounds i8, ptr %a, i64 %j
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i8, ptr %p, i64 %j
  %r = getelementptr inbounds i8, ptr %a, i64 %i
  ret ptr %r
}

; not proved: hoist-div-over-volatile-store
define i8 @src(ptr %p, i8 %x) {
  store volatile i8 0, ptr %p
  %d = udiv i8 1, %x
  ret i8 %d
}
define i8 @tgt(ptr %p, i8 %x) {
  %d = udiv i8 1, %x
  store volatile i8 0, ptr %p
  ret i8 %d
}

; not proved: hoist-div-over-willreturn
declare void @f() willreturn
define i8 @src(i8 %x) {
  call void @f()
  %d = udiv i8 1, %x
  ret i8 %d
}
define i8 @tgt(i8 %x) {
  %d = udiv i8 1, %x
  call void @f()
  ret i8 %d
}

; not proved: inttoptr-roundtrip
define ptr @src(ptr %p) {
  %i = ptrtoint ptr %p to i64
  %r = inttoptr i64 %i to ptr
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  ret ptr %p
}

; not proved: lifetime-drop-start
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @g(ptr)
define void @src() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  ret void
}
define void @tgt() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store i8 1, ptr %a
  ret void
}

; not proved: lifetime-end-early
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @g(ptr)
define i8 @src() {
  %a = alloca i8
  store i8 1, ptr %a
  %v = load i8, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 %v
}
define i8 @tgt() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %v = load i8, ptr %a
  ret i8 %v
}

; not proved: loop-delete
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

; not proved: loop-introduce
define void @src(i1 noundef %c) {
  ret void
}
define void @tgt(i1 noundef %c) {
  br label %l
l:
  br i1 %c, label %l, label %e
e:
  ret void
}

; not proved: loop-mustprogress-attr
define void @src(i1 noundef %c) {
  br label %l
l:
  br i1 %c, label %l, label %e
e:
  ret void
}
define void @tgt(i1 noundef %c) mustprogress {
  br label %l
l:
  br i1 %c, label %l, label %e
e:
  ret void
}

; not proved: loop-mustprogress-md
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

; not proved: loop-parallel-add
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.parallel_accesses", !2}
!2 = distinct !{}
define void @src(ptr %p) {
  br label %l
l:
  %i = phi i64 [0, %0], [%n, %l]
  %n = add i64 %i, 1
  %a = getelementptr i8, ptr %p, i64 %i
  %b = getelementptr i8, ptr %p, i64 %n
  %v = load i8, ptr %a, !llvm.access.group !2
  store i8 %v, ptr %b, !llvm.access.group !2
  %c = icmp ult i64 %n, 8
  br i1 %c, label %l, label %e
e:
  ret void
}
define void @tgt(ptr %p) {
  br label %l
l:
  %i = phi i64 [0, %0], [%n, %l]
  %n = add i64 %i, 1
  %a = getelementptr i8, ptr %p, i64 %i
  %b = getelementptr i8, ptr %p, i64 %n
  %v = load i8, ptr %a, !llvm.access.group !2
  store i8 %v, ptr %b, !llvm.access.group !2
  %c = icmp ult i64 %n, 8
  br i1 %c, label %l, label %e, !llvm.loop !0
e:
  ret void
}

; not proved: md-fpmath
!0 = !{float 2.5}
define float @src(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !0
  ret float %r
}

; not proved: md-nonnull
!0 = !{}
define ptr @src(ptr %p) {
  %v = load ptr, ptr %p
  ret ptr %v
}
define ptr @tgt(ptr %p) {
  %v = load ptr, ptr %p, !nonnull !0
  ret ptr %v
}

; not proved: md-range
!0 = !{i32 0, i32 5}
define i32 @src(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt(ptr %p) {
  %v = load i32, ptr %p, !range !0
  ret i32 %v
}

; not proved: minnum-minimum
declare float @llvm.minnum.f32(float,float)
declare float @llvm.minimum.f32(float,float)
declare float @llvm.minimumnum.f32(float,float)
declare float @llvm.copysign.f32(float,float)
define float @src(float %x, float %y) {
  %r = call float @llvm.minnum.f32(float %x, float %y)
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = call float @llvm.minimum.f32(float %x, float %y)
  ret float %r
}

; not proved: nan-payload
define float @src(float %x, float %y) {
  %r = fdiv float 0.0, 0.0
  ret float %r
}
define float @tgt(float %x, float %y) {
  ret float 0x7FF8000020000000
}

; not proved: nan-snan
define float @src(float %x, float %y) {
  %r = fdiv float 0.0, 0.0
  ret float %r
}
define float @tgt(float %x, float %y) {
  ret float 0x7FF4000000000000
}

; not proved: npv-load
define i1 @src(ptr %p) null_pointer_is_valid {
  %v = load i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt(ptr %p) null_pointer_is_valid {
  ret i1 false
}

; not proved: ptr-eq-replace
define ptr @src(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt(ptr %p, ptr %q) {
  ret ptr %q
}

; not proved: reduce-order
declare float @llvm.vector.reduce.fadd.v4f32(float,<4 x float>)
define float @src(<4 x float> noundef %x) {
  %r = call float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %x)
  ret float %r
}
define float @tgt(<4 x float> noundef %x) {
  %s = shufflevector <4 x float> %x, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = call float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %s)
  ret float %r
}

; not proved: select-to-br
define i32 @src(i1 %c) {
  %r = select i1 %c, i32 1, i32 2
  ret i32 %r
}
define i32 @tgt(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}

; not proved: shuffle-undef-lane
define <2 x i8> @src(<2 x i8> %x) {
  %r = shufflevector <2 x i8> %x, <2 x i8> undef, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}
define <2 x i8> @tgt(<2 x i8> %x) {
  ret <2 x i8> %x
}

; not proved: spec-plain
define i32 @src(i1 %c, ptr align 4 %p) {
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p, align 4
  ret i32 %v
b:
  ret i32 0
}
define i32 @tgt(i1 %c, ptr align 4 %p) {
  %v = load i32, ptr %p, align 4
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; not proved: store-intro
define void @src(ptr %p) {
  %v = load i8, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}

; not proved: strictfp-round
declare float @llvm.experimental.constrained.fdiv.f32(float,float,metadata,metadata)
define float @src(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float %x, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret float %r
}
define float @tgt(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float %x, metadata !"round.downward", metadata !"fpexcept.strict") strictfp
  ret float %r
}

; not proved: syncscope
define void @src(ptr %p) {
  store atomic i8 1, ptr %p release, align 1
  ret void
}
define void @tgt(ptr %p) {
  store atomic i8 1, ptr %p syncscope("singlethread") release, align 1
  ret void
}

; not proved: tail-add-alloca
declare void @g(ptr)
define void @src() {
  %a = alloca i8
  call void @g(ptr %a)
  ret void
}
define void @tgt() {
  %a = alloca i8
  tail call void @g(ptr %a)
  ret void
}

; not proved: triple-be
target triple = "aarch64_be-unknown-linux-gnu"
define i8 @src(<2 x i8> noundef %x) {
  %a = bitcast <2 x i8> %x to i16
  %r = trunc i16 %a to i8
  ret i8 %r
}
define i8 @tgt(<2 x i8> noundef %x) {
  %r = extractelement <2 x i8> %x, i32 0
  ret i8 %r
}

; not proved: undef-mul-odd
define i32 @src() {
  %r = mul i32 undef, 6
  ret i32 %r
}
define i32 @tgt() {
  ret i32 undef
}

; not proved: undef-ret
define i32 @src() {
  %r = urem i32 undef, 3
  ret i32 %r
}
define i32 @tgt() {
  ret i32 3
}

; not proved: undef-to-poison
define i32 @src() {
  ret i32 undef
}
define i32 @tgt() {
  ret i32 poison
}

; not proved: weak-const
@a = weak constant i8 1
define i8 @src() {
  %v = load i8, ptr @a
  ret i8 %v
}
define i8 @tgt() {
  ret i8 1
}

; not proved: weak-inline
define weak i8 @w() { ret i8 1 }
define i8 @src() {
  %r = call i8 @w()
  ret i8 %r
}
define i8 @tgt() {
  ret i8 1
}
