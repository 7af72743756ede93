; not proved: abi
define signext i8 @src(i8 %x) {
  ret i8 %x
}
define zeroext i8 @tgt(i8 %x) {
  ret i8 %x
}

; not proved: absolute-symbol
@a = external global i8, !absolute_symbol !0
!0 = !{i64 0, i64 256}
define i1 @src() {
  %c = icmp eq ptr @a, null
  ret i1 %c
}
define i1 @tgt() {
  ret i1 false
}

; refused: align
@g = global i32 0, align 16
define i32 @f() {
  %v = load i32, ptr @g, align 16
  ret i32 %v
}
; after
@g = global i32 0, align 1
define i32 @f() {
  %v = load i32, ptr @g, align 16
  ret i32 %v
}

; refused: blockaddr
define i8 @f() {
  indirectbr ptr blockaddress(@f, %a), [label %a, label %b]
a:
  ret i8 1
b:
  ret i8 2
}
; after
define i8 @f() {
  indirectbr ptr blockaddress(@f, %a), [label %b, label %a]
b:
  ret i8 1
a:
  ret i8 2
}

; not proved: captured
@last = global ptr null
define void @src(ptr captures(none) %item) {
  store ptr poison, ptr @last
  ret void
}
define void @tgt(ptr captures(none) %item) {
  store ptr %item, ptr @last
  ret void
}

; not proved: convergent
declare i64 @ballot(i1) convergent nounwind willreturn memory(none)
define i64 @src(i1 noundef %c) convergent {
  %b = call i64 @ballot(i1 true)
  br i1 %c, label %t, label %e
t:
  ret i64 %b
e:
  ret i64 0
}
define i64 @tgt(i1 noundef %c) convergent {
  br i1 %c, label %t, label %e
t:
  %b = call i64 @ballot(i1 true)
  ret i64 %b
e:
  ret i64 0
}

; not proved: dead-slot
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define void @src() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  call void @llvm.lifetime.start.p0(ptr %a)
  %c = icmp eq ptr %a, %b
  %p = select i1 %c, ptr %a, ptr %a
  store i8 1, ptr %p
  ret void
}
define void @tgt() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  call void @llvm.lifetime.start.p0(ptr %a)
  %c = icmp eq ptr %a, %b
  %p = select i1 %c, ptr %b, ptr %a
  store i8 1, ptr %p
  ret void
}

; refused: decl-noreturn
declare void @g()
define i8 @f() {
  call void @g()
  ret i8 1
}
; after
declare void @g() noreturn
define i8 @f() {
  call void @g()
  ret i8 1
}

; not proved: denormal-fpenv
declare i1 @llvm.is.fpclass.f32(float,i32)
define i1 @src(float %x) denormal_fpenv(preservesign) {
  %c = fcmp oeq float %x, 0.0
  ret i1 %c
}
define i1 @tgt(float %x) denormal_fpenv(preservesign) {
  %c = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  ret i1 %c
}

; refused: endian
target datalayout = "e"
define i8 @f(ptr %p) {
  store i16 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
; after
target datalayout = "E"
define i8 @f(ptr %p) {
  store i16 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

; not proved: fence
define void @src() {
  fence seq_cst
  ret void
}
define void @tgt() {
  ret void
}

; not proved: fpmath
!0 = !{float 2.5}
define float @src(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !0
  ret float %r
}

; not proved: freeze
define i8 @src(i8 %x) {
  %o = or i8 %x, 1
  %d = udiv i8 1, %o
  %f = freeze i8 %x
  ret i8 %f
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}

; not proved: loop-metadata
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

; not proved: personality
declare void @f()
declare i32 @p1(...)
declare i32 @p2(...)
define void @src() personality ptr @p1 {
  invoke void @f() to label %a unwind label %b
a:
  ret void
b:
  %l = landingpad {ptr,i32} cleanup
  resume {ptr,i32} %l
}
define void @tgt() personality ptr @p2 {
  invoke void @f() to label %a unwind label %b
a:
  ret void
b:
  %l = landingpad {ptr,i32} cleanup
  resume {ptr,i32} %l
}

; not proved: rounding-mode
declare float @llvm.experimental.constrained.fdiv.f32(float,float,metadata,metadata)
define float @src(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float %x, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret float %r
}
define float @tgt(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float %x, metadata !"round.downward", metadata !"fpexcept.strict") strictfp
  ret float %r
}

; refused: scope
define i8 @f(ptr %p) {
  store i8 1, ptr %p, !alias.scope !3
  %v = load i8, ptr %p, !noalias !4
  ret i8 %v
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
; after
define i8 @f(ptr %p) {
  store i8 1, ptr %p, !alias.scope !3
  %v = load i8, ptr %p, !noalias !3
  ret i8 %v
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}

; wrong: never-reached
define i64 @src(i64 noundef %x) {
entry:
  %h = mul i64 %x, 6364136223846793005
  %c = icmp eq i64 %h, 1442695040888963407
  br i1 %c, label %rare, label %loop
rare:
  ret i64 1
loop:
  %i = phi i64 [0, %entry], [%n, %loop]
  %n = add i64 %i, 1
  %d = icmp ult i64 %n, 3
  br i1 %d, label %loop, label %out
out:
  ret i64 0
}
define i64 @tgt(i64 noundef %x) {
entry:
  %h = mul i64 %x, 6364136223846793005
  %c = icmp eq i64 %h, 1442695040888963407
  br i1 %c, label %rare, label %loop
rare:
  ret i64 2
loop:
  %i = phi i64 [0, %entry], [%n, %loop]
  %n = add i64 %i, 1
  %d = icmp ult i64 %n, 3
  br i1 %d, label %loop, label %out
out:
  ret i64 0
}

; refused: refuted-but-tested
@a = extern_weak global i8
define i1 @src() {
  %c = icmp eq ptr @a, null
  ret i1 %c
}
define i1 @tgt() {
  ret i1 false
}

; wrong: undef-no-solver
define i32 @src(i32 %x, i32 noundef %y) {
  %h = mul i32 %y, -1640531535
  %c = icmp eq i32 %h, 305419896
  %d = shl i32 %x, 1
  %r = select i1 %c, i32 %d, i32 0
  ret i32 %r
}
define i32 @tgt(i32 %x, i32 noundef %y) {
  %h = mul i32 %y, -1640531535
  %c = icmp eq i32 %h, 305419896
  %d = add i32 %x, %x
  %r = select i1 %c, i32 %d, i32 0
  ret i32 %r
}

; not wrong: devirtualised
@hook = constant ptr @idle
declare void @idle() memory(none)
define i8 @src(i8 noundef %n) {
  %callee = load ptr, ptr @hook
  call void %callee()
  ret i8 %n
}
define i8 @tgt(i8 noundef %n) {
  call void @idle()
  ret i8 %n
}

; not wrong: empty-access
define i8 @src(ptr noundef %where) {
  ret i8 1
}
define i8 @tgt(ptr noundef %where) {
  %nothing = load [0 x i8], ptr %where, align 1
  ret i8 1
}

; not wrong: noreturn-dropped
declare void @stop(i32)
define i32 @src(i32 noundef %code) {
  call void @stop(i32 %code) noreturn
  ret i32 7
}
define i32 @tgt(i32 noundef %code) {
  call void @stop(i32 %code)
  ret i32 7
}

; not wrong: tail-call-reads-frame
define i16 @src() {
  %slot = alloca i16
  tail call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 2, i1 false)
  %v = load i16, ptr %slot
  ret i16 %v
}
define i16 @tgt() {
  ret i16 0
}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
