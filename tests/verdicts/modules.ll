; same: groups and nodes are numbered afresh
declare void @g() #1
define i8 @f(ptr %p) #0 { call void @g() #1  %r = load i8, ptr %p, !range !0  ret i8 %r }
attributes #0 = { nounwind }
attributes #1 = { willreturn cold }
!0 = !{i8 0, i8 2}
; after
declare void @g() #0
define i8 @f(ptr %q) #7 { call void @g() #0  %s = load i8, ptr %q, !range !5  ret i8 %s }
attributes #7 = { nounwind }
attributes #0 = { willreturn }
!5 = !{i8 0, i8 2}

; wrong: the same numbers stand for other things
define i8 @f(ptr %p) { %r = load i8, ptr %p, !range !0  ret i8 %r }
!0 = !{i8 0, i8 9}
; after
define i8 @f(ptr %p) { %r = load i8, ptr %p, !range !0  ret i8 %r }
!0 = !{i8 0, i8 2}

; wrong: as do the same groups
declare void @g()
define void @f() { call void @g() #0  ret void }
attributes #0 = { cold }
; after
declare void @g()
define void @f() { call void @g() #0  ret void }
attributes #0 = { noreturn }

; proved: a change in a loop, beside scopes that are numbered afresh
define void @f(ptr %p, ptr %q) {
  br label %l
l: %v = load i32, ptr %p, !alias.scope !0  %m = mul i32 %v, 4  store i32 %m, ptr %q, !noalias !0  %c = icmp eq i32 %v, 0  br i1 %c, label %l, label %e
e: ret void
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
; after
define void @f(ptr %p, ptr %q) {
  br label %l
l: %v = load i32, ptr %p, !alias.scope !2  %m = shl i32 %v, 2  store i32 %m, ptr %q, !noalias !2  %c = icmp eq i32 %v, 0  br i1 %c, label %l, label %e
e: ret void
}
!2 = !{!0}
!0 = distinct !{!0, !1}
!1 = distinct !{!1}

; wrong: a constant that a callee reads
@g = internal constant i8 1
define internal i8 @read() { %r = load i8, ptr @g  ret i8 %r }
define i8 @f() { %r = call i8 @read()  ret i8 %r }
; after
@g = internal constant i8 2
define internal i8 @read() { %r = load i8, ptr @g  ret i8 %r }
define i8 @f() { %r = call i8 @read()  ret i8 %r }

; wrong: a callee's body
define i8 @g() { ret i8 1 }
define i8 @f() { %r = call i8 @g()  ret i8 %r }
; after
define i8 @g() { ret i8 2 }
define i8 @f() { %r = call i8 @g()  ret i8 %r }

; same: a declaration loses a promise
declare i8 @g() nounwind
define i8 @f() { %r = call i8 @g()  ret i8 %r }
; after
declare i8 @g()
define i8 @f() { %r = call i8 @g()  ret i8 %r }

; wrong: or gains one
declare i8 @g()
define i8 @f() { %r = call i8 @g()  ret i8 %r }
; after
declare i8 @g() nounwind
define i8 @f() { %r = call i8 @g()  ret i8 %r }

; refused: one that no run shows
declare void @g(ptr)
define void @f(ptr %p) { call void @g(ptr %p)  ret void }
; after
declare void @g(ptr captures(none))
define void @f(ptr %p) { call void @g(ptr %p)  ret void }

; passed: LLVM knows that of a library function
declare i32 @fflush(ptr)
define i32 @f(ptr %p) { %r = call i32 @fflush(ptr %p)  ret i32 %r }
; after
declare noundef i32 @fflush(ptr noundef captures(none)) nofree nounwind
define i32 @f(ptr %p) { %r = call i32 @fflush(ptr %p)  ret i32 %r }

; refused: a declaration is no longer weak
declare extern_weak void @g()
define ptr @f() { ret ptr @g }
; after
declare void @g()
define ptr @f() { ret ptr @g }

; refused: a variable becomes thread-local
@g = internal global i8 0
define ptr @f() { ret ptr @g }
; after
@g = internal thread_local global i8 0
define ptr @f() { ret ptr @g }

; refused: a variable that no function names moves to another section
@g = global i8 0, section ".a"
; after
@g = global i8 0, section ".b"

; same: a variable is aligned better
@g = global i32 0, align 4
define i32 @f() { %r = load i32, ptr @g  ret i32 %r }
; after
@g = global i32 0, align 16
define i32 @f() { %r = load i32, ptr @g  ret i32 %r }

; refused: which is not up to a module that only declares it
@g = external global i32, align 4
define i32 @f() { %r = load i32, ptr @g  ret i32 %r }
; after
@g = external global i32, align 16
define i32 @f() { %r = load i32, ptr @g  ret i32 %r }

; refused: an alias leads elsewhere
@a = global i8 0
@b = global i8 1
@c = alias i8, ptr @a
; after
@a = global i8 0
@b = global i8 1
@c = alias i8, ptr @b

; refused: an ifunc has another resolver
define ptr @a() { ret ptr null }
define ptr @b() { ret ptr @a }
@c = ifunc void (), ptr @a
; after
define ptr @a() { ret ptr null }
define ptr @b() { ret ptr @a }
@c = ifunc void (), ptr @b

; refused: the module's assembly
module asm "nop"
; after
module asm "ud2"

; refused: a module flag
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
; after
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 2}

; same: but not one about debug information
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"Dwarf Version", i32 5}
; after
!llvm.module.flags = !{!1}
!1 = !{i32 1, !"wchar_size", i32 4}

; refused: a constructor is added
define void @f() { ret void }
; after
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
define void @f() { ret void }

; refused: the target
target triple = "x86_64-linux-gnu"
target datalayout = "e"
define i8 @f() { ret i8 0 }
; after
target triple = "aarch64-linux-gnu"
target datalayout = "e"
define i8 @f() { ret i8 0 }

; wrong: a struct's layout
%s = type { i8, i8 }
define ptr @f(ptr %p) { %r = getelementptr %s, ptr %p, i64 0, i32 1  ret ptr %r }
; after
%s = type { i32, i8 }
define ptr @f(ptr %p) { %r = getelementptr %s, ptr %p, i64 0, i32 1  ret ptr %r }

; refused: an exported function is hidden
define void @f() { ret void }
; after
define internal void @f() { ret void }

; proved: a function that only this module calls gets another convention
define internal i8 @g() { ret i8 1 }
define i8 @f() { %r = call i8 @g()  ret i8 %r }
; after
define internal fastcc i8 @g() unnamed_addr { ret i8 1 }
define i8 @f() local_unnamed_addr { %r = call fastcc i8 @g()  ret i8 %r }

; wrong: but its caller does not
define internal i8 @g() { ret i8 1 }
define i8 @f() { %r = call i8 @g()  ret i8 %r }
; after
define internal fastcc i8 @g() { ret i8 1 }
define i8 @f() { %r = call i8 @g()  ret i8 %r }

; refused: two functions that call each other promise not to recurse
define void @a(i1 noundef %c) { br i1 %c, label %t, label %e  t: call void @b()  br label %e  e: ret void }
define void @b() { call void @a(i1 false)  ret void }
; after
define void @a(i1 noundef %c) norecurse { br i1 %c, label %t, label %e  t: call void @b()  br label %e  e: ret void }
define void @b() norecurse { call void @a(i1 false)  ret void }

; proved: blocks whose addresses are taken are numbered afresh
@table = internal constant [2 x ptr] [ptr blockaddress(@f, %3), ptr blockaddress(@f, %4)]
define i8 @f(i64 %i) { %1 = add i64 %i, 0  %a = getelementptr ptr, ptr @table, i64 %1  %2 = load ptr, ptr %a  indirectbr ptr %2, [label %3, label %4]
3: ret i8 1
4: ret i8 2
}
; after
@table = internal constant [2 x ptr] [ptr blockaddress(@f, %2), ptr blockaddress(@f, %3)]
define i8 @f(i64 %i) { %a = getelementptr ptr, ptr @table, i64 %i  %1 = load ptr, ptr %a  indirectbr ptr %1, [label %2, label %3]
2: ret i8 1
3: ret i8 2
}
