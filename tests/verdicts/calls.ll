; passed: a call loses memory(none)
declare i8 @g(i8)
define i8 @src(i8 noundef %x) { %r = call i8 @g(i8 %x) nounwind willreturn memory(none)  ret i8 %r }
define i8 @tgt(i8 noundef %x) { %r = call i8 @g(i8 %x)  %s = xor i8 %r, -1  br label %n  n: %t = xor i8 %s, -1  ret i8 %t }

; passed: an argument loses readonly
declare void @g(ptr)
define i8 @src(ptr %p) { store i8 1, ptr %p  call void @g(ptr readonly %p)  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { store i8 1, ptr %p  call void @g(ptr %p)  br label %n  n: %r = load i8, ptr %p  ret i8 %r }

; wrong: or gains it
declare void @g(ptr)
define void @src(ptr %p) { call void @g(ptr %p)  ret void }
define void @tgt(ptr %p) { call void @g(ptr readonly %p)  ret void }

; passed: an argument loses returned
declare i8 @g(i8)
define i8 @src(i8 noundef %x) { %r = call i8 @g(i8 returned %x)  ret i8 %r }
define i8 @tgt(i8 noundef %x) { %r = call i8 @g(i8 %x)  br label %n  n: ret i8 %r }

; refused: or gains it
declare i8 @g(i8)
define i8 @src(i8 noundef %x) { %r = call i8 @g(i8 %x)  ret i8 %r }
define i8 @tgt(i8 noundef %x) { %r = call i8 @g(i8 returned %x)  ret i8 %r }

; refused: a result gains noalias
declare ptr @g()
define ptr @src() { %r = call ptr @g()  ret ptr %r }
define ptr @tgt() { %r = call noalias ptr @g()  ret ptr %r }

; wrong: a call gains nounwind
declare void @g()
define void @src() { call void @g()  ret void }
define void @tgt() { call void @g() nounwind  ret void }

; wrong: a call gains noreturn
declare void @g()
define void @src() { call void @g()  ret void }
define void @tgt() { call void @g() noreturn  ret void }

; refused: a call gains nofree
declare void @g(ptr)
define void @src(ptr %p) { call void @g(ptr %p)  ret void }
define void @tgt(ptr %p) { call void @g(ptr %p) nofree  ret void }

; refused: an argument gains captures(none)
declare void @g(ptr)
define void @src(ptr captures(none) %q, ptr %p) { call void @g(ptr %p)  ret void }
define void @tgt(ptr captures(none) %q, ptr %p) { call void @g(ptr captures(none) %p)  ret void }

; wrong: a cleanup is lost
declare void @g()
declare i32 @p(...)
define void @src(ptr %q) personality ptr @p {
  invoke void @g() to label %a unwind label %b
a: ret void
b: %l = landingpad {ptr, i32} cleanup  store i8 1, ptr %q  resume {ptr, i32} %l
}
define void @tgt(ptr %q) personality ptr @p { call void @g()  ret void }

; passed: an empty one may go
declare void @g()
declare i32 @p(...)
define void @src() personality ptr @p {
  invoke void @g() to label %a unwind label %b
a: ret void
b: %l = landingpad {ptr, i32} cleanup  resume {ptr, i32} %l
}
define void @tgt() personality ptr @p { call void @g()  ret void }

; refused: a handler catches another type
declare void @g()
declare i32 @p(...)
@int = external constant ptr
@long = external constant ptr
define i8 @src() personality ptr @p {
  invoke void @g() to label %a unwind label %b
a: ret i8 0
b: %l = landingpad {ptr, i32} catch ptr @int  ret i8 1
}
define i8 @tgt() personality ptr @p {
  invoke void @g() to label %a unwind label %b
a: ret i8 0
b: %l = landingpad {ptr, i32} catch ptr @long  ret i8 1
}

; wrong: a store sinks below a call that may unwind
declare void @g() willreturn memory(inaccessiblemem: readwrite)
define void @src(ptr %p) { store i8 1, ptr %p  call void @g()  ret void }
define void @tgt(ptr %p) { call void @g()  store i8 1, ptr %p  ret void }

; passed: which it may where the memory is dead on unwinding
declare void @g() willreturn memory(inaccessiblemem: readwrite)
define void @src(ptr dead_on_unwind %p) { store i8 1, ptr %p  call void @g()  ret void }
define void @tgt(ptr dead_on_unwind %p) { call void @g()  store i8 1, ptr %p  ret void }

; passed: a block that nobody sees is not allocated
declare noalias ptr @new(i64) allockind("alloc,zeroed") allocsize(0) "alloc-family"="own"
declare void @delete(ptr allocptr) allockind("free") "alloc-family"="own"
define i8 @src() { %p = call ptr @new(i64 4)  %r = load i8, ptr %p  call void @delete(ptr %p)  ret i8 %r }
define i8 @tgt() { ret i8 0 }

; passed: and so cannot fail to be
declare ptr @malloc(i64)
define i1 @src() { %p = call ptr @malloc(i64 4)  %r = icmp eq ptr %p, null  ret i1 %r }
define i1 @tgt() { ret i1 false }

; wrong: what a returned block holds counts
declare ptr @malloc(i64)
define ptr @src() { %p = call ptr @malloc(i64 4)  store i8 1, ptr %p  ret ptr %p }
define ptr @tgt() { %p = call ptr @malloc(i64 4)  store i8 2, ptr %p  ret ptr %p }

; wrong: as does a block that memory leads to
declare noalias ptr @xmalloc(i64)
define void @src(ptr %o) { %p = call ptr @xmalloc(i64 4)  store ptr %p, ptr %o  store i8 1, ptr %p  ret void }
define void @tgt(ptr %o) { %p = call ptr @xmalloc(i64 4)  store ptr %p, ptr %o  ret void }

; refuted: a returned block is too small
declare ptr @malloc(i64)
define ptr @src() { %p = call ptr @malloc(i64 40)  ret ptr %p }
define ptr @tgt() { %p = call ptr @malloc(i64 4)  ret ptr %p }

; wrong: allocsize promises no more than it says
declare ptr @xm(i64, i64) allocsize(0, 1)
define ptr @src() { %p = call ptr @xm(i64 4, i64 2)  ret ptr %p }
define ptr @tgt() { %p = call dereferenceable_or_null(9) ptr @xm(i64 4, i64 2)  ret ptr %p }

; wrong: a free is added
declare void @free(ptr)
define void @src(ptr noundef %p) { ret void }
define void @tgt(ptr noundef %p) { call void @free(ptr %p)  ret void }

; refuted: a free is lost
declare void @free(ptr)
define void @src(ptr noundef %p) { call void @free(ptr %p)  ret void }
define void @tgt(ptr noundef %p) { ret void }

; passed: realloc keeps the contents
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
define i8 @src() { %p = call ptr @malloc(i64 1)  store i8 7, ptr %p  %q = call ptr @realloc(ptr %p, i64 2)  %r = load i8, ptr %q  ret i8 %r }
define i8 @tgt() { ret i8 7 }

; wrong: nobuiltin takes a name's meaning away
declare i32 @abs(i32) nobuiltin
define i32 @src() { %r = call i32 @abs(i32 -1)  ret i32 %r }
define i32 @tgt() { ret i32 1 }

; passed: a defined callee behind a pointer
@table = constant [2 x ptr] [ptr @one, ptr @one]
define internal i8 @one() { ret i8 1 }
define i8 @src(i1 noundef %c) { %i = zext i1 %c to i64  %a = getelementptr ptr, ptr @table, i64 %i  %f = load ptr, ptr %a  %r = call i8 %f()  ret i8 %r }
define i8 @tgt(i1 noundef %c) { ret i8 1 }

; refuted: a call that may never return is dropped
declare void @g() nounwind memory(none)
define void @src() { call void @g()  ret void }
define void @tgt() { ret void }

; refuted: a pure callee gets another pointer
declare i8 @g(ptr) nounwind willreturn memory(none)
define i8 @src(ptr %p, ptr %q) { %r = call i8 @g(ptr %p)  ret i8 %r }
define i8 @tgt(ptr %p, ptr %q) { %r = call i8 @g(ptr %q)  ret i8 %r }

; refused: a callee that reads sees other memory
declare i8 @g(ptr) nounwind willreturn memory(argmem: read)
define i8 @src(ptr %p) { %r = call i8 @g(ptr %p)  store i8 1, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p) { store i8 1, ptr %p  %r = call i8 @g(ptr %p)  ret i8 %r }

; wrong: a callee may write a global
@v = global i8 0
declare void @g()
define i8 @src() { store i8 1, ptr @v  call void @g()  %r = load i8, ptr @v  ret i8 %r }
define i8 @tgt() { store i8 1, ptr @v  call void @g()  ret i8 1 }

; refused: musttail is dropped
declare void @g()
define void @src() { musttail call void @g()  ret void }
define void @tgt() { call void @g()  ret void }

; proved: tail, where there is no frame
declare i1 @g()
define void @src() { br label %l  l: %c = call i1 @g()  br i1 %c, label %l, label %e  e: ret void }
define void @tgt() { br label %l  l: %c = tail call i1 @g()  br i1 %c, label %l, label %e  e: ret void }

; refused: a bundle gets another operand
declare void @g()
define void @src() { call void @g() ["deopt"(i32 1)]  ret void }
define void @tgt() { call void @g() ["deopt"(i32 2)]  ret void }

; refused: a bundle that the table lacks is added
declare void @g()
define void @src() { call void @g()  ret void }
define void @tgt() { call void @g() ["newfangled"()]  ret void }

; not wrong: an assumption that the interpreter does not know
define i8 @src(ptr %p, ptr %q) { call void @llvm.assume(i1 true) ["separate_storage"(ptr %p, ptr %q)]  store i8 1, ptr %p  store i8 2, ptr %q  %r = load i8, ptr %p  ret i8 %r }
define i8 @tgt(ptr %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  ret i8 1 }

; refused: assembly loses sideeffect
define void @src() { call void asm sideeffect "nop", ""()  ret void }
define void @tgt() { call void asm "nop", ""()  ret void }

; wrong: a library function gets another argument, which LLVM has no reason to give it
declare i32 @fseek(ptr, i64, i32)
define void @src(ptr %file, i64 %x) {
  %at = add i64 %x, 1
  %r = call i32 @fseek(ptr %file, i64 %at, i32 0)
  ret void
}
define void @tgt(ptr %file, i64 %x) {
  %at = add i64 %x, 2
  %r = call i32 @fseek(ptr %file, i64 %at, i32 0)
  ret void
}

; not wrong: LLVM knows that a library function leaves memory alone
declare i32 @access(ptr, i32)
define i8 @src(ptr %path) {
  %old = load i8, ptr %path
  %r = call i32 @access(ptr %path, i32 0)
  %new = load i8, ptr %path
  ret i8 %new
}
define i8 @tgt(ptr %path) {
  %old = load i8, ptr %path
  %r = call i32 @access(ptr %path, i32 0)
  %new = load i8, ptr %path
  ret i8 %old
}

; wrong: a library call gets another argument
declare i64 @strtol(ptr, ptr, i32)
define i64 @src(ptr %s) { %r = call i64 @strtol(ptr %s, ptr null, i32 10)  ret i64 %r }
define i64 @tgt(ptr %s) { %r = call i64 @strtol(ptr %s, ptr null, i32 16)  ret i64 %r }

; wrong: and so does a maths function
declare double @pow(double, double)
define double @src(double %x, double %y) { %r = call double @pow(double %x, double %y)  ret double %r }
define double @tgt(double %x, double %y) { %r = call double @pow(double %y, double %x)  ret double %r }

; not wrong: a cosine has no use for the sign
declare double @cos(double)
define double @src(double %x) { %n = fneg double %x  %r = call double @cos(double %n)  ret double %r }
define double @tgt(double %x) { %r = call double @cos(double %x)  ret double %r }

; not wrong: an argument may come from what an earlier library call is known to give
declare i64 @strxfrm(ptr, ptr, i64)
declare i64 @strtol(ptr, ptr, i32)
@empty = constant [1 x i8] zeroinitializer
define i64 @src(ptr %s) { %n = call i64 @strxfrm(ptr null, ptr @empty, i64 0)  %b = trunc i64 %n to i32  %r = call i64 @strtol(ptr %s, ptr null, i32 %b)  ret i64 %r }
define i64 @tgt(ptr %s) { %n = call i64 @strxfrm(ptr null, ptr @empty, i64 0)  %r = call i64 @strtol(ptr %s, ptr null, i32 0)  ret i64 %r }

; not wrong: a call that is folded away puts another in its place among the calls
declare i64 @strtol(ptr, ptr, i32)
@twelve = constant [3 x i8] c"12\00"
define i64 @src(ptr %s) { %a = call i64 @strtol(ptr @twelve, ptr null, i32 10)  %b = call i64 @strtol(ptr %s, ptr null, i32 10)  %r = add i64 %b, %a  ret i64 %r }
define i64 @tgt(ptr %s) { %b = call i64 @strtol(ptr %s, ptr null, i32 10)  %r = add i64 %b, 12  ret i64 %r }
