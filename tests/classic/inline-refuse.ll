declare i32 @setjmp(ptr) returns_twice
declare void @may_throw()
declare i32 @personality(...)

define weak void @replaceable() {
  ret void
}

define void @forbidden() noinline {
  ret void
}

define void @variadic(...) {
  ret void
}

define void @other_target() "target-features"="+avx" {
  ret void
}

define void @even() {
  call void @odd()
  ret void
}

define void @odd() {
  call void @even()
  ret void
}

define void @grows(i32 %n) {
  %slot = alloca i8, i32 %n
  ret void
}

define void @jumps(ptr %p) {
  %r = call i32 @setjmp(ptr %p)
  ret void
}

define void @spins() {
entry:
  br label %loop
loop:
  br label %loop
}

define void @cleans_up() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @may_throw()
  resume { ptr, i32 } %exception
}

define i8 @three(i8 %x) {
  %a = mul i8 %x, %x
  %b = mul i8 %a, %a
  %c = mul i8 %b, %b
  ret i8 %c
}

define void @caller(ptr %p, i8 %x) mustprogress optsize {
  call void @replaceable()
  call void @forbidden()
  call void (...) @variadic()
  call void @other_target()
  call void @grows(i32 1)
  call void @jumps(ptr %p)
  call void @cleans_up()
  %costly = call i8 @three(i8 %x)
  call void @spins()
  ret void
}
