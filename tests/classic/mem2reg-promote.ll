; %dead is overwritten in %join before it is read, so it gets no phi there.
define i8 @pruned(i1 %c, i8 %x) {
entry:
  %live = alloca i8
  %dead = alloca i8
  store i8 1, ptr %live
  br i1 %c, label %then, label %join
then:
  store i8 %x, ptr %live
  store i8 %x, ptr %dead
  br label %join
join:
  %a = load i8, ptr %live
  store i8 %a, ptr %dead
  %b = load i8, ptr %dead
  ret i8 %b
}

; The phi in %inner is a definition, whose own frontier is %outer.
define i8 @iterated(i1 %c, i1 %d) {
entry:
  %v = alloca i8
  store i8 0, ptr %v
  br i1 %c, label %test, label %outer
test:
  br i1 %d, label %set, label %inner
set:
  store i8 1, ptr %v
  br label %inner
inner:
  br label %outer
outer:
  %r = load i8, ptr %v
  ret i8 %r
}

define i8 @repeated_and_dead_edges(i8 %x) {
entry:
  %v = alloca i8
  store i8 %x, ptr %v
  switch i8 %x, label %other [ i8 1, label %join
                               i8 2, label %join ]
other:
  %same = load i8, ptr %v
  store i8 %same, ptr %v
  store i8 7, ptr %v
  br label %join
never:
  %lost = load i8, ptr %v
  %more = add i8 %lost, 1
  store i8 %more, ptr %v
  br label %join
join:
  %r = load i8, ptr %v
  ret i8 %r
}

; %v is promotable only once %p and then its phi are gone.
define i8 @through_a_pointer(i1 %c, i8 %x) {
entry:
  %v = alloca i8
  %p = alloca ptr
  store ptr %v, ptr %p
  br i1 %c, label %then, label %join
then:
  store ptr %v, ptr %p
  br label %join
join:
  %q = load ptr, ptr %p, !nonnull !0, !noundef !0
  store i8 %x, ptr %q
  %r = load i8, ptr %v
  ret i8 %r
}

; 5 can stand for undef, but %x may be poison and cannot.
define i8 @uninitialised(i1 %c, i8 %x) {
entry:
  %five = alloca i8
  %any = alloca i8
  br i1 %c, label %then, label %join
then:
  store i8 5, ptr %five
  store i8 %x, ptr %any
  br label %join
join:
  %a = load i8, ptr %five
  %b = load i8, ptr %any
  %r = and i8 %a, %b
  ret i8 %r
}

; Had %x been poison, the branch would have been undefined.
define i8 @branched_on(i8 %x) {
entry:
  %v = alloca i8
  %c = icmp ne i8 %x, 2
  br i1 %c, label %then, label %join
then:
  store i8 %x, ptr %v
  br label %join
join:
  %r = load i8, ptr %v
  ret i8 %r
}

; What one lifetime stored, the next does not read.
define i8 @reborn(i8 %x) {
entry:
  %v = alloca i8
  call void @llvm.lifetime.start.p0(ptr %v)
  store i8 %x, ptr %v
  call void @llvm.lifetime.end.p0(ptr %v)
  call void @llvm.lifetime.start.p0(ptr %v)
  %r = load i8, ptr %v
  call void @llvm.lifetime.end.p0(ptr %v)
  ret i8 %r
}

define i8 @unwinding() personality ptr @personality {
entry:
  %v = alloca i8
  store i8 0, ptr %v
  %a = invoke i8 @get() to label %next unwind label %pad
next:
  store i8 %a, ptr %v
  %b = invoke i8 @get() to label %done unwind label %pad
done:
  ret i8 %b
pad:
  %caught = landingpad { ptr, i32 } cleanup
  %r = load i8, ptr %v
  ret i8 %r
}

declare i8 @get()
declare i32 @personality(...)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

!0 = !{}
