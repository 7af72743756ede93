; proved: two stores become one
define void @src(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %q
  ret void
}
define void @tgt(ptr %p) {
  store i16 513, ptr %p, align 1
  ret void
}

; not proved: in the other byte order
target datalayout = "E"
define void @src(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %q
  ret void
}
define void @tgt(ptr %p) {
  store i16 513, ptr %p, align 1
  ret void
}

; not proved: the one store is better aligned
define void @src(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %q
  ret void
}
define void @tgt(ptr %p) {
  store i16 513, ptr %p, align 2
  ret void
}

; proved: part of a stored value is read
define i8 @src(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %s = lshr i32 %x, 8
  %v = trunc i32 %s to i8
  ret i8 %v
}

; not proved: a store between may hit the bytes
define i8 @src(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; proved: it may not, by `noalias`
define i8 @src(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt(ptr noalias %p, ptr %q) {
  store i8 2, ptr %q
  store i8 1, ptr %p
  ret i8 1
}

; not proved: a new read may break `noalias`
define void @src(ptr noalias %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  ret void
}
define void @tgt(ptr noalias %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  %v = load i8, ptr %q
  ret void
}

; not proved: a new read breaks `memory`
define void @src(ptr dereferenceable(1) %q) memory(none) {
  ret void
}
define void @tgt(ptr dereferenceable(1) %q) memory(none) {
  %v = load i8, ptr %q
  ret void
}

; not proved: a new read is through `readnone`
define void @src(ptr readnone dereferenceable(1) %q) {
  ret void
}
define void @tgt(ptr readnone dereferenceable(1) %q) {
  %v = load i8, ptr %q
  ret void
}

; not proved: a read gains a type
!0 = !{!"root"}
!1 = !{!"int", !0}
!2 = !{!1, !1, i64 0}
define i32 @src(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt(ptr %p) {
  %v = load i32, ptr %p, !tbaa !2
  ret i32 %v
}

; not proved: a new store of the same value
define void @src(ptr %p) {
  %v = load i8, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}

; proved: a load that is known to be safe is hoisted
define i32 @src(i1 %c, ptr dereferenceable(4) %p) {
  br i1 %c, label %t, label %e
t:
  %v = load i32, ptr %p, align 1
  ret i32 %v
e:
  ret i32 0
}
define i32 @tgt(i1 %c, ptr dereferenceable(4) %p) {
  %v = load i32, ptr %p, align 1
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; not proved: one byte too few is known
define i32 @src(i1 %c, ptr dereferenceable(3) %p) {
  br i1 %c, label %t, label %e
t:
  %v = load i32, ptr %p, align 1
  ret i32 %v
e:
  ret i32 0
}
define i32 @tgt(i1 %c, ptr dereferenceable(3) %p) {
  %v = load i32, ptr %p, align 1
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; not proved: a call may have freed it
declare void @g()
define i32 @src(i1 %c, ptr dereferenceable(4) %p) {
  call void @g()
  br i1 %c, label %t, label %e
t:
  %v = load i32, ptr %p, align 1
  ret i32 %v
e:
  ret i32 0
}
define i32 @tgt(i1 %c, ptr dereferenceable(4) %p) {
  call void @g()
  %v = load i32, ptr %p, align 1
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}

; not proved: memory may hold undef
define i8 @src(ptr %p) {
  %v = load i8, ptr %p
  %r = mul i8 %v, 2
  ret i8 %r
}
define i8 @tgt(ptr %p) {
  %v = load i8, ptr %p
  %r = add i8 %v, %v
  ret i8 %r
}

; not proved: a callee sees a store that is overwritten later
declare void @g()
define void @src(ptr %p) {
  store i8 1, ptr %p
  call void @g()
  store i8 2, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  call void @g()
  store i8 2, ptr %p
  ret void
}

; not proved: so does the caller, if the callee unwinds
declare void @g() memory(none)
define void @src(ptr %p) {
  store i8 1, ptr %p
  call void @g()
  store i8 2, ptr %p
  ret void
}
define void @tgt(ptr %p) {
  call void @g()
  store i8 2, ptr %p
  ret void
}

; proved: a callee keeps to its arguments
@a = global i8 0
@b = global i8 0
declare void @g(ptr) memory(argmem: readwrite)
define i8 @src() {
  store i8 1, ptr @a
  call void @g(ptr @b)
  %v = load i8, ptr @a
  ret i8 %v
}
define i8 @tgt() {
  store i8 1, ptr @a
  call void @g(ptr @b)
  ret i8 1
}

; not proved: a callee writes a slot that it was once given
declare void @g(ptr)
define i8 @src() {
  %a = alloca i8
  call void @g(ptr %a)
  store i8 1, ptr %a
  call void @g(ptr null)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt() {
  %a = alloca i8
  call void @g(ptr %a)
  store i8 1, ptr %a
  call void @g(ptr null)
  ret i8 1
}

; proved: a copy through a slot becomes a `memmove`
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @src(ptr %p, ptr %q) {
  %a = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %q, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 4, i1 false)
  ret void
}
define void @tgt(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}

; not proved: the two sides of a `memcpy` may overlap
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @src(ptr %p, ptr %q) {
  %a = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %q, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 4, i1 false)
  ret void
}
define void @tgt(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}

; proved: a `memset` of any length is overwritten
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @src(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr %p, i8 2, i64 %n, i1 false)
  ret void
}
define void @tgt(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 2, i64 %n, i1 false)
  ret void
}

; not proved: a copy as a number loses pointers and spreads poison
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @src(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}
define void @tgt(ptr %p, ptr %q) {
  %v = load i64, ptr %q, align 1
  store i64 %v, ptr %p, align 1
  ret void
}

; not proved: an equal pointer is stored
define void @src(ptr %m, ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  store ptr %r, ptr %m
  ret void
}
define void @tgt(ptr %m, ptr %p, ptr %q) {
  store ptr %q, ptr %m
  ret void
}

; proved: a choice becomes a table
@t = constant [2 x i8] [i8 7, i8 9]
define i8 @src(i1 noundef %c) memory(none) {
  %r = select i1 %c, i8 9, i8 7
  ret i8 %r
}
define i8 @tgt(i1 noundef %c) memory(none) {
  %i = zext i1 %c to i64
  %p = getelementptr inbounds i8, ptr @t, i64 %i
  %r = load i8, ptr %p
  ret i8 %r
}

; not proved: the linker may replace the table
@t = weak constant [2 x i8] [i8 7, i8 9]
define i8 @src() {
  ret i8 7
}
define i8 @tgt() {
  %r = load i8, ptr @t
  ret i8 %r
}

; not proved: a slot is written after its lifetime
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define void @src() {
  ret void
}
define void @tgt() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store i8 0, ptr %a
  ret void
}

; not proved: a slot is read before its lifetime
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define i8 @src() {
  ret i8 undef
}
define i8 @tgt() {
  %a = alloca i8
  %v = load i8, ptr %a
  call void @llvm.lifetime.start.p0(ptr %a)
  ret i8 %v
}

; proved: an access becomes an assumption
declare void @llvm.assume(i1)
define void @src(ptr %p) {
  %v = load i32, ptr %p, align 4
  ret void
}
define void @tgt(ptr %p) {
  call void @llvm.assume(i1 true) ["align"(ptr %p, i64 4), "nonnull"(ptr %p), "dereferenceable"(ptr %p, i64 4)]
  ret void
}

; not proved: the assumption says more
declare void @llvm.assume(i1)
define void @src(ptr %p) {
  %v = load i32, ptr %p, align 4
  ret void
}
define void @tgt(ptr %p) {
  call void @llvm.assume(i1 true) ["align"(ptr %p, i64 4, i64 2)]
  ret void
}
