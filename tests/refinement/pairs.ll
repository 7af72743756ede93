; Each paragraph is a module whose @tgt is tested against its @src. Its first line gives the verdict.

; proved: every input of a small function, poison included
define i4 @src(i4 %x) { %r = mul nsw i4 %x, 2  ret i4 %r }
define i4 @tgt(i4 %x) { %r = shl nsw i4 %x, 1  ret i4 %r }

; wrong value: an undef that is used twice can be odd
define i32 @src(i32 %x) { %r = mul i32 %x, 2  ret i32 %r }
define i32 @tgt(i32 %x) { %r = add i32 %x, %x  ret i32 %r }

; tested: but not if it is noundef
define i32 @src(i32 noundef %x) { %r = mul i32 %x, 2  ret i32 %r }
define i32 @tgt(i32 noundef %x) { %r = add i32 %x, %x  ret i32 %r }

; wrong poison: select hides the poison of the arm that it does not take
define i1 @src(i1 %a, i1 %b) { %r = select i1 %a, i1 %b, i1 false  ret i1 %r }
define i1 @tgt(i1 %a, i1 %b) { %r = and i1 %a, %b  ret i1 %r }

; tested: a frozen poison may be any value, however unlikely
define i32 @src() { %r = freeze i32 poison  ret i32 %r }
define i32 @tgt() { ret i32 123456 }

; wrong value: one input in four billion, which the code names
define i32 @src(i32 %x) { %c = icmp ult i32 %x, 77777  %r = zext i1 %c to i32  ret i32 %r }
define i32 @tgt(i32 %x) { %c = icmp ule i32 %x, 77777  %r = zext i1 %c to i32  ret i32 %r }

; tested: arithmetic may give any NaN
define float @src(float %x) { %r = fmul float %x, -1.0  ret float %r }
define float @tgt(float %x) { %r = fneg float %x  ret float %r }

; wrong value: adding zero clears the sign of a zero
define float @src(float %x) { %r = fadd float %x, 0.0  ret float %r }
define float @tgt(float %x) { ret float %x }

; tested: unless its sign does not matter
define float @src(float %x) { %r = fadd nsz float %x, 0.0  ret float %r }
define float @tgt(float %x) { ret float %x }

; wrong value: two pointers can be one
define i8 @src(ptr %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  ret i8 1 }

; tested: but not against noalias, even in a callee
define i8 @f(ptr noalias %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  %r = load i8, ptr %p  ret i8 %r }
define i8 @src(ptr %p, ptr %q) { %r = call i8 @f(ptr %p, ptr %q)  ret i8 %r }
define i8 @tgt(ptr %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  ret i8 1 }

; tested: nor against their types
define i8 @src(ptr %p, ptr %q) { store i8 1, ptr %p, !tbaa !3  store i8 2, ptr %q, !tbaa !4  %r = load i8, ptr %p, !tbaa !3  ret i8 %r }
define i8 @tgt(ptr %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  ret i8 1 }
!0 = !{!"root"}
!1 = !{!"a", !0, i64 0}
!2 = !{!"b", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

; wrong value: a type may alias the one above it
define i8 @src(ptr %p, ptr %q) { store i8 1, ptr %p, !tbaa !3  store i8 2, ptr %q, !tbaa !4  %r = load i8, ptr %p, !tbaa !3  ret i8 %r }
define i8 @tgt(ptr %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  ret i8 1 }
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

; wrong memory: a store through a pointer that was itself loaded
define void @src(ptr %p) { %q = load ptr, ptr %p  store i16 7, ptr %q  ret void }
define void @tgt(ptr %p) { ret void }

; wrong ub: a load is hoisted above its guard
define i8 @src(ptr %p, i1 %c) { br i1 %c, label %yes, label %no  yes: %r = load i8, ptr %p  ret i8 %r  no: ret i8 0 }
define i8 @tgt(ptr %p, i1 %c) { %v = load i8, ptr %p  %r = select i1 %c, i8 %v, i8 0  ret i8 %r }

; wrong ub: a division is hoisted above a call that may not come back
declare void @check(i8)
define i8 @src(i8 %x) { call void @check(i8 %x)  %r = udiv i8 9, %x  ret i8 %r }
define i8 @tgt(i8 %x) { %r = udiv i8 9, %x  call void @check(i8 %x)  ret i8 %r }

; wrong memory: a callee can read a store that looks dead
declare void @use(ptr)
define void @src() { %p = alloca i8  store i8 1, ptr %p  call void @use(ptr %p)  ret void }
define void @tgt() { %p = alloca i8  call void @use(ptr %p)  ret void }

; wrong value: and can write
declare void @use(ptr)
define i8 @src(ptr %p) { store i8 1, ptr %p  call void @use(ptr %p)  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { store i8 1, ptr %p  call void @use(ptr %p)  ret i8 1 }

; tested: calls that write nothing may be merged
declare i8 @pure(i8) memory(none)
define i8 @src(i8 noundef %x) { %a = call i8 @pure(i8 %x)  %b = call i8 @pure(i8 %x)  %r = sub i8 %a, %b  ret i8 %r }
define i8 @tgt(i8 noundef %x) { %a = call i8 @pure(i8 %x)  ret i8 0 }

; tested: writing the same text to a stream another way is no change
@text = constant [2 x i8] c"x\00"
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @fputc(i32, ptr)
define void @src(ptr %file) { call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @text)  ret void }
define void @tgt(ptr %file) { call i32 @fputc(i32 120, ptr %file)  ret void }

; tested: printing the same text another way is no change
@line = constant [4 x i8] c"hi\0A\00"
@word = constant [3 x i8] c"hi\00"
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
define void @src() { call i32 (ptr, ...) @printf(ptr @line)  ret void }
define void @tgt() { call i32 @puts(ptr @word)  ret void }

; not wrong: a stack object may lie anywhere
define i64 @src() { %p = alloca i8  %r = ptrtoint ptr %p to i64  ret i64 %r }
define i64 @tgt() { %o = alloca i64  %p = alloca i8  %r = ptrtoint ptr %p to i64  ret i64 %r }

; unknown: nothing tells a long run from an endless one
define void @src() { ret void }
define void @tgt() { e: br label %l  l: %i = phi i64 [0, %e], [%n, %l]  %n = add i64 %i, 1  br label %l }

; wrong value: unless it comes back to the same state
define void @src() { ret void }
define void @tgt() { br label %again  again: br label %again }
