; refused: an attribute that the table lacks is added
define i8 @src(i8 %x) { ret i8 %x }
define i8 @tgt(i8 %x) newfangled { ret i8 %x }

; refused: or dropped
define i8 @src(i8 newfangled %x) { ret i8 %x }
define i8 @tgt(i8 %x) { ret i8 %x }

; refused: or changed, in quotes
define i8 @src(i8 %x) "newfangled"="1" { ret i8 %x }
define i8 @tgt(i8 %x) "newfangled"="2" { ret i8 %x }

; unknown: it might make the input undefined, so there is no witness
define i8 @src(i8 newfangled %x) { ret i8 %x }
define i8 @tgt(i8 newfangled %x) { ret i8 0 }

; unknown: so might one on a callee
declare i8 @g() newfangled
define i8 @src() { %r = call i8 @g()  ret i8 %r }
define i8 @tgt() { %r = call i8 @g()  ret i8 0 }

; tested: it might change what an instruction means
define float @src(float %x) newfangled { %r = fmul float %x, 1.0  ret float %r }
define float @tgt(float %x) newfangled { %r = fdiv float %x, 1.0  ret float %r }

; refused: on a call
declare void @g()
define void @src() { call void @g()  ret void }
define void @tgt() { call void @g() newfangled  ret void }

; refused: on a new call of an intrinsic whose result is not used
define i8 @src(i8 %x) { ret i8 %x }
define i8 @tgt(i8 %x) { %u = call i8 @llvm.ctpop.i8(i8 %x) newfangled  ret i8 %x }

; proved: hints come and go
define i8 @src(i8 %x) noinline cold "frame-pointer"="all" { ret i8 %x }
define i8 @tgt(i8 %x) alwaysinline sspstrong { ret i8 %x }

; proved: promises may go
define ptr @src(ptr noalias nonnull dereferenceable(8) %p) nounwind memory(none) { ret ptr %p }
define ptr @tgt(ptr dereferenceable_or_null(4) %p) { ret ptr %p }

; refused: inreg
define i8 @src(i8 inreg %x) { ret i8 %x }
define i8 @tgt(i8 %x) { ret i8 %x }

; refused: an extension on a call's argument
declare void @g(i8)
define void @src(i8 %x) { call void @g(i8 signext %x)  ret void }
define void @tgt(i8 %x) { call void @g(i8 zeroext %x)  ret void }

; refused: the same in a loop, which the solver does not see
declare i1 @g(i8)
define void @src(i8 %x) { br label %l  l: %c = call i1 @g(i8 signext %x)  br i1 %c, label %l, label %e  e: ret void }
define void @tgt(i8 %x) { br label %l  l: %c = call i1 @g(i8 %x)  br i1 %c, label %l, label %e  e: ret void }

; refused: the alignment of a copy
define i8 @src(ptr byval(i8) align 8 %p) { ret i8 0 }
define i8 @tgt(ptr byval(i8) align 1 %p) { ret i8 0 }

; refused: the type of sret
define void @src(ptr sret(i8) %p) { ret void }
define void @tgt(ptr sret(i64) %p) { ret void }

; refused: a section
define void @src() section ".init" { ret void }
define void @tgt() section ".fini" { ret void }

; refused: linkage
define void @src() { ret void }
define weak void @tgt() { ret void }

; refused: a collector
define void @src() gc "erlang" { ret void }
define void @tgt() { ret void }

; refused: prologue data
define void @src() prologue i8 144 { ret void }
define void @tgt() prologue i8 204 { ret void }

; refused: target features
define <8 x float> @src(<8 x float> %x) "target-features"="+avx" { ret <8 x float> %x }
define <8 x float> @tgt(<8 x float> %x) { ret <8 x float> %x }

; proved: what the code plainly keeps may be promised
define i8 @src(ptr %p) { %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr captures(none) %p) nofree nosync nounwind norecurse willreturn mustprogress { %r = load i8, ptr %p  ret i8 %r }

; refused: nofree around a callee that may free
declare void @g(ptr)
define void @src(ptr %p) { call void @g(ptr %p)  ret void }
define void @tgt(ptr %p) nofree { call void @g(ptr %p)  ret void }

; refused: nosync around a fence
define void @src() { fence acquire  ret void }
define void @tgt() nosync { fence acquire  ret void }

; not proved: norecurse around a callee that may call back
declare void @g()
define void @src() { call void @g()  ret void }
define void @tgt() norecurse { call void @g()  ret void }

; refused: captures on a pointer that is stored
define void @src(ptr %p, ptr %q) { store ptr %p, ptr %q  ret void }
define void @tgt(ptr captures(address) %p, ptr %q) { store ptr %p, ptr %q  ret void }

; refused: captures on a pointer that is compared
define i1 @src(ptr %p, ptr %q) { %r = icmp eq ptr %p, %q  ret i1 %r }
define i1 @tgt(ptr captures(none) %p, ptr %q) { %r = icmp eq ptr %p, %q  ret i1 %r }

; proved: captures through the result alone
define ptr @src(ptr %p) { %r = getelementptr i8, ptr %p, i64 1  ret ptr %r }
define ptr @tgt(ptr captures(ret: address, provenance) %p) { %r = getelementptr i8, ptr %p, i64 1  ret ptr %r }

; refused: a confined pointer takes the place of poison in the result
define ptr @src(ptr captures(none) %p) { ret ptr poison }
define ptr @tgt(ptr captures(none) %p) { ret ptr %p }

; refused: or of undef in a call
declare void @g(ptr)
define void @src(ptr captures(none) %p) { call void @g(ptr undef)  ret void }
define void @tgt(ptr captures(none) %p) { call void @g(ptr %p)  ret void }

; refused: speculatable on a function that divides
define i8 @src(i8 %x) { %r = udiv i8 1, %x  ret i8 %r }
define i8 @tgt(i8 %x) speculatable { %r = udiv i8 1, %x  ret i8 %r }

; refused: writable
define void @src(ptr dereferenceable(4) %p) { ret void }
define void @tgt(ptr writable dereferenceable(4) %p) { ret void }

; wrong: dead_on_return hides a store
define void @src(ptr %p) { store i8 1, ptr %p  ret void }
define void @tgt(ptr dead_on_return %p) { store i8 1, ptr %p  ret void }

; passed: and lets it go
define void @src(ptr dead_on_return %p) { store i8 1, ptr %p  ret void }
define void @tgt(ptr dead_on_return %p) { ret void }

; passed: a store before a callee that initialises the bytes
declare void @g(ptr initializes((0, 4))) nounwind willreturn memory(argmem: write)
define i32 @src(ptr %p) { store i32 1, ptr %p  call void @g(ptr %p)  %r = load i32, ptr %p  ret i32 %r }
define i32 @tgt(ptr %p) { call void @g(ptr %p)  %r = load i32, ptr %p  ret i32 %r }

; refused: noalias on arguments that may be the same
define i8 @src(ptr %p, ptr %q) { store i8 1, ptr %p  %r = load i8, ptr %q  ret i8 %r }
define i8 @tgt(ptr noalias %p, ptr %q) { store i8 1, ptr %p  %r = load i8, ptr %q  ret i8 %r }

; refused: noalias on a result that is an argument
define ptr @src(ptr %p) { ret ptr %p }
define noalias ptr @tgt(ptr %p) { ret ptr %p }

; wrong: memory(read) on a function that writes
define void @src(ptr %p) { store i8 1, ptr %p  ret void }
define void @tgt(ptr %p) memory(read) { store i8 1, ptr %p  ret void }

; wrong: dereferenceable is raised
define void @src(ptr dereferenceable(1) %p) { ret void }
define void @tgt(ptr dereferenceable(64) %p) { ret void }

; passed: a load from sret is speculated
define void @src(ptr sret([2 x i64]) align 8 %p, i1 noundef %c, ptr %o) {
  br i1 %c, label %a, label %b
a: %v = load i64, ptr %p, align 8  br label %b
b: %r = phi i64 [%v, %a], [0, %0]  store i64 %r, ptr %o  ret void
}
define void @tgt(ptr sret([2 x i64]) align 8 %p, i1 noundef %c, ptr %o) {
  %v = load i64, ptr %p, align 8  %r = select i1 %c, i64 %v, i64 0  store i64 %r, ptr %o  ret void
}

; wrong: but not beyond byref's type
define i64 @src(ptr byref(i32) align 8 %p) { ret i64 0 }
define i64 @tgt(ptr byref(i32) align 8 %p) { %v = load i64, ptr %p, align 8  ret i64 0 }

; passed: "no-nans-fp-math" holds of every operation
define i1 @src(float %x) "no-nans-fp-math"="true" { %r = fcmp ord float %x, 0.0  ret i1 %r }
define i1 @tgt(float %x) "no-nans-fp-math"="true" { ret i1 true }

; wrong: unless it is false
define i1 @src(float %x) "no-nans-fp-math"="false" { %r = fcmp ord float %x, 0.0  ret i1 %r }
define i1 @tgt(float %x) "no-nans-fp-math"="false" { ret i1 true }

; refused: it is added
define float @src(float %x) { %r = fadd float %x, 1.0  ret float %r }
define float @tgt(float %x) "no-infs-fp-math"="true" { %r = fadd float %x, 1.0  ret float %r }

; refused: a denormal mode is added
define float @src(float %x) { %r = fadd float %x, %x  ret float %r }
define float @tgt(float %x) denormal_fpenv(float: preservesign) { %r = fadd float %x, %x  ret float %r }

; wrong: a denormal mode is no excuse for other numbers
define float @src(float %x) "denormal-fp-math"="preserve-sign" { %r = fadd float %x, 1.0  ret float %r }
define float @tgt(float %x) "denormal-fp-math"="preserve-sign" { %r = fadd float %x, 2.0  ret float %r }

; passed: a branch on a sum that may be reassociated is still run
define noundef i8 @src(float noundef %x) {
  %a = fadd fast float %x, 1.0  %b = fadd fast float %a, 2.0  %c = fcmp olt float %b, 5.0  br i1 %c, label %t, label %e
t: ret i8 1
e: ret i8 0
}
define noundef i8 @tgt(float noundef %x) {
  %b = fadd fast float %x, 3.0  %c = fcmp olt float %b, 5.0  br i1 %c, label %t, label %e
t: ret i8 1
e: ret i8 0
}
