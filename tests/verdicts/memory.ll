; refused: metadata that the table lacks is added
define i8 @src(ptr %p) { %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { %r = load i8, ptr %p, !newfangled !{}  ret i8 %r }

; refused: or dropped
define i8 @src(i8 %x) { %r = add i8 %x, 1, !newfangled !{}  ret i8 %r }
define i8 @tgt(i8 %x) { %r = add i8 %x, 1  ret i8 %r }

; unknown: it might make the input undefined, so there is no witness
define i8 @src(ptr %p) { %r = load i8, ptr %p, !newfangled !{}  ret i8 %r }
define i8 @tgt(ptr %p) { ret i8 0 }

; wrong: but not on a path that does not meet it
define i8 @src(ptr %p, i1 noundef %c) { br i1 %c, label %a, label %b  a: %r = load i8, ptr %p, !newfangled !{}  ret i8 %r  b: ret i8 1 }
define i8 @tgt(ptr %p, i1 noundef %c) { br i1 %c, label %a, label %b  a: %r = load i8, ptr %p, !newfangled !{}  ret i8 %r  b: ret i8 2 }

; proved: hints come and go
define i8 @src(ptr %p) { %r = load i8, ptr %p, !nontemporal !{i32 1}  ret i8 %r }
define i8 @tgt(ptr %p) { %r = load i8, ptr %p, !annotation !{!"a"}  ret i8 %r }

; refused: fpmath is loosened
define float @src(float %x) { %r = fdiv float 1.0, %x, !fpmath !{float 1.0}  ret float %r }
define float @tgt(float %x) { %r = fdiv float 1.0, %x, !fpmath !{float 9.0}  ret float %r }

; refused: types that let two accesses be apart
define i32 @src(ptr %p, ptr %q) { store i32 1, ptr %p  %r = load i32, ptr %q  ret i32 %r }
define i32 @tgt(ptr %p, ptr %q) { store i32 1, ptr %p, !tbaa !0  %r = load i32, ptr %q, !tbaa !1  ret i32 %r }
!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"float", !4, i64 0}
!4 = !{!"root"}

; refused: a load becomes invariant
define i8 @src(ptr %p) { %r = load i8, ptr %p  store i8 1, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { %r = load i8, ptr %p, !invariant.load !{}  store i8 1, ptr %p  ret i8 %r }

; refused: a stored pointer is confined
define void @src(ptr %p, ptr %q) { store ptr %p, ptr %q  ret void }
define void @tgt(ptr %p, ptr %q) { store ptr %p, ptr %q, !captures !{!"address"}  ret void }

; not wrong: a call of a function that !callees does not list
declare void @a()
declare void @b()
define i8 @src(i1 noundef %c) { %f = select i1 %c, ptr @a, ptr @b  call void %f(), !callees !{ptr @a}  ret i8 0 }
define i8 @tgt(i1 noundef %c) { call void @a()  ret i8 0 }

; proved: a loop's hints change, and its promise stays
define void @src(i1 noundef %c) { br label %l  l: br i1 %c, label %l, label %e, !llvm.loop !0  e: ret void }
define void @tgt(i1 noundef %c) { br label %l  l: br i1 %c, label %l, label %e, !llvm.loop !1  e: ret void }
!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2, !3}
!2 = !{!"llvm.loop.mustprogress"}
!3 = !{!"llvm.loop.unroll.disable"}

; refused: a loop gains a property that the table lacks
define void @src(i1 noundef %c) { br label %l  l: br i1 %c, label %l, label %e  e: ret void }
define void @tgt(i1 noundef %c) { br label %l  l: br i1 %c, label %l, label %e, !llvm.loop !0  e: ret void }
!0 = distinct !{!0, !{!"llvm.loop.newfangled"}}

; refused: a store is weakened
define void @src(ptr %p) { store atomic i8 1, ptr %p seq_cst, align 1  ret void }
define void @tgt(ptr %p) { store i8 1, ptr %p  ret void }

; refused: a store sinks below a release
define void @src(ptr %p, ptr %q) { store i8 1, ptr %p  store atomic i8 1, ptr %q release, align 1  ret void }
define void @tgt(ptr %p, ptr %q) { store atomic i8 1, ptr %q release, align 1  store i8 1, ptr %p  ret void }

; refused: a load rises above an acquire
define i8 @src(ptr %p) { fence acquire  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { %r = load i8, ptr %p  fence acquire  ret i8 %r }

; refused: a compare-and-swap becomes weak
define i1 @src(ptr %p) { %r = cmpxchg ptr %p, i8 0, i8 1 seq_cst seq_cst  %s = extractvalue {i8, i1} %r, 1  ret i1 %s }
define i1 @tgt(ptr %p) { %r = cmpxchg weak ptr %p, i8 0, i8 1 seq_cst seq_cst  %s = extractvalue {i8, i1} %r, 1  ret i1 %s }

; refused: an update is split in two
define void @src(ptr %p) { %r = atomicrmw add ptr %p, i8 1 monotonic  ret void }
define void @tgt(ptr %p) { %r = load i8, ptr %p  %s = add i8 %r, 1  store atomic i8 %s, ptr %p monotonic, align 1  ret void }

; wrong: a volatile copy is dropped
define void @src(ptr %p) { call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 4, i1 true)  ret void }
define void @tgt(ptr %p) { ret void }

; refused: a volatile access to the stack is dropped
define void @src() { %a = alloca i8  store volatile i8 1, ptr %a  ret void }
define void @tgt() { %a = alloca i8  ret void }

; wrong: a store below the pointer is lost
define void @src(ptr %p) { %q = getelementptr inbounds i8, ptr %p, i64 -800  store i8 1, ptr %q  ret void }
define void @tgt(ptr %p) { ret void }

; wrong: a rare case of a loop, behind a load and a mask
define i8 @src(ptr %p) {
  br label %l
l: %i = phi i64 [0, %0], [%n, %m]  %a = getelementptr i32, ptr %p, i64 %i  %v = load i32, ptr %a
  %h = xor i32 %v, 1515870810  %k = and i32 %h, 16777200  %c = icmp eq i32 %k, 1193040  br i1 %c, label %e, label %m
m: %n = add i64 %i, 1  %d = icmp ult i64 %n, 4  br i1 %d, label %l, label %e
e: %r = phi i8 [1, %l], [0, %m]  ret i8 %r
}
define i8 @tgt(ptr %p) {
  br label %l
l: %i = phi i64 [0, %0], [%n, %m]  %a = getelementptr i32, ptr %p, i64 %i  %v = load i32, ptr %a
  %h = xor i32 %v, 1515870810  %k = and i32 %h, 16777200  %c = icmp eq i32 %k, 1193040  br i1 %c, label %e, label %m
m: %n = add i64 %i, 1  %d = icmp ult i64 %n, 4  br i1 %d, label %l, label %e
e: %r = phi i8 [2, %l], [0, %m]  ret i8 %r
}

; refused: a case that no search gets to is not tested
define i8 @src(i64 noundef %x) {
  br label %l
l: %h = phi i64 [%x, %0], [%m, %l]  %i = phi i8 [0, %0], [%n, %l]  %s = lshr i64 %h, 29  %y = xor i64 %h, %s  %m = mul i64 %y, %h
  %n = add i8 %i, 1  %d = icmp ult i8 %n, 3  br i1 %d, label %l, label %e
e: %c = icmp eq i64 %m, 1442695040888963407  br i1 %c, label %rare, label %usual
rare: ret i8 1
usual: ret i8 0
}
define i8 @tgt(i64 noundef %x) {
  br label %l
l: %h = phi i64 [%x, %0], [%m, %l]  %i = phi i8 [0, %0], [%n, %l]  %s = lshr i64 %h, 29  %y = xor i64 %h, %s  %m = mul i64 %y, %h
  %n = add i8 %i, 1  %d = icmp ult i8 %n, 3  br i1 %d, label %l, label %e
e: %c = icmp eq i64 %m, 1442695040888963407  br i1 %c, label %rare, label %usual
rare: ret i8 2
usual: ret i8 0
}

; refused: nor because a harmless change elsewhere has run
define i8 @src(i64 noundef %x) {
  br label %l
l: %h = phi i64 [%x, %0], [%m, %l]  %i = phi i8 [0, %0], [%n, %l]  %s = lshr i64 %h, 29  %y = xor i64 %h, %s  %m = mul i64 %y, %h
  %n = add i8 %i, 1  %d = icmp ult i8 %n, 3  br i1 %d, label %l, label %e
e: %c = icmp eq i64 %m, 1442695040888963407  br i1 %c, label %rare, label %usual
rare: ret i8 1
usual: ret i8 0
}
define i8 @tgt(i64 noundef %x) {
  br label %l
l: %h = phi i64 [%x, %0], [%m, %l]  %i = phi i8 [0, %0], [%n, %l]  %s = lshr i64 %h, 29  %y = xor i64 %s, %h  %m = mul i64 %y, %h
  %n = add i8 %i, 1  %d = icmp ult i8 %n, 3  br i1 %d, label %l, label %e
e: %c = icmp eq i64 %m, 1442695040888963407  br i1 %c, label %rare, label %usual
rare: ret i8 2
usual: ret i8 0
}

; not wrong: a hash of an address picks another slot in every layout
define void @src(ptr %table) {
  %key = alloca i8
  %address = ptrtoint ptr %key to i64
  %hash = urem i64 %address, 251
  %slot = getelementptr i8, ptr %table, i64 %hash
  store i8 1, ptr %slot
  ret void
}
define void @tgt(ptr %table) {
  %other = alloca i8
  %key = alloca i8
  %address = ptrtoint ptr %key to i64
  %hash = urem i64 %address, 251
  %slot = getelementptr i8, ptr %table, i64 %hash
  store i8 1, ptr %slot
  ret void
}

; not wrong: a few layouts take the other branch
define i1 @src() {
  %key = alloca i8
  %address = ptrtoint ptr %key to i64
  %hash = urem i64 %address, 53
  %is_first = icmp eq i64 %hash, 0
  ret i1 %is_first
}
define i1 @tgt() {
  %other = alloca i8
  %key = alloca i8
  %address = ptrtoint ptr %key to i64
  %hash = urem i64 %address, 53
  %is_first = icmp eq i64 %hash, 0
  ret i1 %is_first
}

; wrong: a fault beside a look at an address
define i64 @src(i64 %x) {
  %key = alloca i8, align 8
  %address = ptrtoint ptr %key to i64
  %low = and i64 %address, 7
  %r = add i64 %low, %x
  ret i64 %r
}
define i64 @tgt(i64 %x) {
  %key = alloca i8, align 8
  %address = ptrtoint ptr %key to i64
  %low = and i64 %address, 7
  %r = sub i64 %low, %x
  ret i64 %r
}

; not wrong: an object may be aligned to more than it asks for
define i8 @src(i8 %x) {
  %key = alloca [8 x i32], align 4
  %address = ptrtoint ptr %key to i64
  %low = and i64 %address, 31
  %is_aligned = icmp eq i64 %low, 0
  br i1 %is_aligned, label %fast, label %slow
fast:
  ret i8 %x
slow:
  ret i8 0
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}
