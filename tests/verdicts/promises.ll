; passed: a store before a callee that only writes, and never reads
declare void @g(ptr) nounwind willreturn memory(argmem: write)
define void @src(ptr %p) { store i8 1, ptr %p  call void @g(ptr %p)  store i8 2, ptr %p  ret void }
define void @tgt(ptr %p) { call void @g(ptr %p)  store i8 2, ptr %p  ret void }

; passed: a callee cannot write what a noalias argument points to
declare void @g()
define i8 @src(ptr noalias %p) { store i8 1, ptr %p  call void @g()  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr noalias %p) { store i8 1, ptr %p  call void @g()  ret i8 1 }

; passed: nor what a noalias readonly argument points to, when it is given another pointer
declare void @g(ptr)
define i8 @src(ptr noalias readonly %p, ptr %q) { %a = load i8, ptr %p  call void @g(ptr %q)  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr noalias readonly %p, ptr %q) { %a = load i8, ptr %p  call void @g(ptr %q)  ret i8 %a }

; not wrong: nor memory that is invariant, although it is loaded only afterwards
declare void @g()
define i8 @src(ptr dereferenceable(2) %p) { %q = getelementptr i8, ptr %p, i64 1  store i8 0, ptr %q  call void @g()  %r = load i8, ptr %p, !invariant.load !{}  ret i8 %r }
define i8 @tgt(ptr dereferenceable(2) %p) { %q = getelementptr i8, ptr %p, i64 1  store i8 0, ptr %q  %r = load i8, ptr %p, !invariant.load !{}  call void @g()  ret i8 %r }

; not wrong: nor memory that llvm.invariant.start has fixed
declare void @g()
declare ptr @llvm.invariant.start.p0(i64, ptr)
define i8 @src(ptr %p) { store i8 1, ptr %p  %i = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)  call void @g()  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { store i8 1, ptr %p  %i = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)  call void @g()  ret i8 1 }

; passed: nor memory of another type than the call's
declare void @g()
define i32 @src(ptr %p) { store i32 1, ptr %p, !tbaa !0  call void @g(), !tbaa !1  %r = load i32, ptr %p, !tbaa !0  ret i32 %r }
define i32 @tgt(ptr %p) { store i32 1, ptr %p, !tbaa !0  call void @g(), !tbaa !1  ret i32 1 }
!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"float", !4, i64 0}
!4 = !{!"root"}

; passed: a callee cannot see memory of another type than the call's either
declare void @g() nounwind willreturn
define void @src(ptr %p) { store i32 1, ptr %p, !tbaa !0  call void @g(), !tbaa !1  store i32 2, ptr %p, !tbaa !0  ret void }
define void @tgt(ptr %p) { call void @g(), !tbaa !1  store i32 2, ptr %p, !tbaa !0  ret void }
!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"float", !4, i64 0}
!4 = !{!"root"}

; passed: a store to a block that is freed next
declare void @free(ptr)
define void @src(ptr noundef %p) { store i8 1, ptr %p  call void @free(ptr %p)  ret void }
define void @tgt(ptr noundef %p) { call void @free(ptr %p)  ret void }

; not wrong: a free moves above its test for null
declare void @free(ptr)
define void @src(ptr noundef %p) { %c = icmp eq ptr %p, null  br i1 %c, label %e, label %f  f: call void @free(ptr %p)  br label %e  e: ret void }
define void @tgt(ptr noundef %p) { call void @free(ptr %p)  ret void }

; not wrong: a call of an allocator loses allockind
declare ptr @xm(i64)
define ptr @src() { %p = call ptr @xm(i64 8) allockind("alloc,uninitialized")  ret ptr %p }
define ptr @tgt() { %p = call ptr @xm(i64 8)  br label %n  n: %q = getelementptr i8, ptr %p, i64 0  ret ptr %q }

; passed: a load from a block that a noalias call gave is not disturbed by a store elsewhere
declare noalias ptr @xm()
define i8 @src(ptr %q) { %p = call ptr @xm()  %a = load i8, ptr %p  store i8 1, ptr %q  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %q) { %p = call ptr @xm()  %a = load i8, ptr %p  store i8 1, ptr %q  ret i8 %a }

; passed: a load is speculated from a block of known size
declare nonnull ptr @xm(i64) allocsize(0)
define i8 @src(i1 noundef %c) { %p = call ptr @xm(i64 8)  br i1 %c, label %a, label %b  a: %v = load i8, ptr %p  ret i8 %v  b: ret i8 0 }
define i8 @tgt(i1 noundef %c) { %p = call ptr @xm(i64 8)  %v = load i8, ptr %p  %r = select i1 %c, i8 %v, i8 0  ret i8 %r }

; passed: a load is speculated from preallocated memory
define i32 @src(i1 noundef %c, ptr preallocated(i32) align 4 %p) { br i1 %c, label %a, label %b  a: %v = load i32, ptr %p  ret i32 %v  b: ret i32 0 }
define i32 @tgt(i1 noundef %c, ptr preallocated(i32) align 4 %p) { %v = load i32, ptr %p  %r = select i1 %c, i32 %v, i32 0  ret i32 %r }

; passed: a weak function is not null once it has been called
declare extern_weak void @w()
define i1 @src() { call void @w()  %r = icmp eq ptr @w, null  ret i1 %r }
define i1 @tgt() { call void @w()  br label %n  n: %r = icmp eq ptr @w, null  ret i1 %r }

; not wrong: a tail call may not touch a byval argument's copy
define i8 @src(ptr byval(i8) %p) { store i8 0, ptr %p  tail call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 1, i1 false)  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr byval(i8) %p) { ret i8 0 }

; not wrong: a pointer with read_provenance is not written through afterwards
define internal void @keep(ptr captures(address, read_provenance) %p, ptr %o) { store ptr %p, ptr %o  ret void }
define i8 @src() { %a = alloca i8  %o = alloca ptr  store i8 1, ptr %a  call void @keep(ptr %a, ptr %o)  store i8 2, ptr %a  %q = load ptr, ptr %o  store i8 3, ptr %q  %r = load i8, ptr %a  ret i8 %r }
define i8 @tgt() { ret i8 2 }

; not wrong: nor is one with only its address read through
@o = global ptr null
define i8 @src(ptr captures(address) %p) { store ptr %p, ptr @o  ret i8 1 }
define i8 @tgt(ptr captures(address) %p) { store ptr %p, ptr @o  %x = add i8 0, 1  ret i8 %x }

; not wrong: a function that breaks nocreateundeforpoison
define internal i8 @g() nocreateundeforpoison { ret i8 poison }
define i8 @src() { %r = call i8 @g()  %f = freeze i8 %r  ret i8 %f }
define i8 @tgt() { %r = call i8 @g()  ret i8 %r }

; not wrong: a declared one gives no poison
declare i8 @g(i8) nocreateundeforpoison
define i8 @src(i8 noundef %x) { %r = call i8 @g(i8 %x)  %f = freeze i8 %r  ret i8 %f }
define i8 @tgt(i8 noundef %x) { %r = call i8 @g(i8 %x)  ret i8 %r }

; not wrong: a speculatable callee runs on any argument
declare i8 @g(i8) speculatable nounwind willreturn memory(none)
define i8 @src(i8 %x, i1 noundef %c) { br i1 %c, label %a, label %b  a: %v = call i8 @g(i8 %x)  ret i8 %v  b: ret i8 0 }
define i8 @tgt(i8 %x, i1 noundef %c) { %v = call i8 @g(i8 %x)  %r = select i1 %c, i8 %v, i8 0  ret i8 %r }

; not wrong: a parameter that is not freed
declare void @free(ptr)
define i8 @src(ptr nofree noundef nonnull %p) { call void @free(ptr %p)  ret i8 1 }
define i8 @tgt(ptr nofree noundef nonnull %p) { ret i8 2 }

; not wrong: a call that does not free
declare void @free(ptr)
define internal void @g(ptr %p) { call void @free(ptr %p)  ret void }
define i8 @src(ptr noundef nonnull %p) { call void @g(ptr %p) nofree  ret i8 1 }
define i8 @tgt(ptr noundef nonnull %p) { ret i8 2 }

; not wrong: two constants whose addresses are of no account
@a = unnamed_addr constant i8 1
@b = unnamed_addr constant i8 1
define ptr @src() { ret ptr @a }
define ptr @tgt() { ret ptr @b }

; not wrong: the result of a call under "no-signed-zeros-fp-math"
define float @src(float %x) "no-signed-zeros-fp-math"="true" { %r = fadd float %x, 0.0  ret float %r }
define float @tgt(float %x) "no-signed-zeros-fp-math"="true" { ret float %x }

; not wrong: nofpclass on an aggregate
define {float, float} @src({float, float} nofpclass(nan) %x) { %a = extractvalue {float, float} %x, 0  %c = fcmp uno float %a, 0.0  %r = select i1 %c, {float, float} zeroinitializer, {float, float} %x  ret {float, float} %r }
define {float, float} @tgt({float, float} nofpclass(nan) %x) { ret {float, float} %x }

; not wrong: a call's result keeps its metadata
declare i8 @g()
define i1 @src() { %v = call i8 @g(), !range !{i8 0, i8 2}  %r = icmp ult i8 %v, 2  ret i1 %r }
define i1 @tgt() { %v = call i8 @g(), !range !{i8 0, i8 2}  ret i1 true }

; not wrong: a pointer made from an integer keeps its metadata
define i8 @src(i64 noundef %x) { %p = inttoptr i64 %x to ptr, !dereferenceable !{i64 1}  ret i8 0 }
define i8 @tgt(i64 noundef %x) { %p = inttoptr i64 %x to ptr, !dereferenceable !{i64 1}  %v = load i8, ptr %p  ret i8 0 }

; not wrong: a function promises progress, and its loop would make none
define i8 @src(i1 noundef %c) mustprogress { br label %l  l: br i1 %c, label %l, label %e  e: ret i8 1 }
define i8 @tgt(i1 noundef %c) mustprogress { ret i8 1 }

; not wrong: a callee that makes progress and writes nothing returns
declare void @g() mustprogress nounwind memory(read)
define void @src() { call void @g()  ret void }
define void @tgt() { ret void }

; not wrong: the contents of a global that is only available elsewhere
@g = available_externally constant i8 4
define i8 @src() { %r = load i8, ptr @g  ret i8 %r }
define i8 @tgt() { ret i8 4 }

; not wrong: a callee that does not call back cannot reach an internal global
@g = internal global i8 0
declare void @h() nocallback
define i8 @src() { store i8 1, ptr @g  call void @h()  %r = load i8, ptr @g  ret i8 %r }
define i8 @tgt() { store i8 1, ptr @g  call void @h()  ret i8 1 }
