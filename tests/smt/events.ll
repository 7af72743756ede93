; proved: an argument is refined
declare void @use(i8)
define void @src(i8 %x) {
  %a = sub i8 %x, %x
  call void @use(i8 %a)
  ret void
}
define void @tgt(i8 %x) {
  call void @use(i8 0)
  ret void
}

; refuted: a call is lost
declare void @use(i8)
define void @src() {
  call void @use(i8 0)
  ret void
}
define void @tgt() {
  ret void
}

; refuted: a call may not come back
declare void @use(i8)
define void @src() {
  call void @use(i8 0)
  unreachable
}
define void @tgt() {
  unreachable
}

; refuted: a division may not pass a call
declare void @use(i8)
define i8 @src(i8 %x) {
  call void @use(i8 0)
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = udiv i8 1, %x
  call void @use(i8 0)
  ret i8 %r
}

; unknown: a call is new
declare void @use(i8)
define void @src() {
  ret void
}
define void @tgt() {
  call void @use(i8 0)
  ret void
}

; unknown: a new promise
declare void @use(i8)
define void @src() {
  call void @use(i8 0)
  ret void
}
define void @tgt() {
  call void @use(i8 0) nounwind
  ret void
}

; plain: an unused load goes
define i8 @src(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %r = load i8, ptr %q
  ret i8 %r
}
define i8 @tgt(ptr %p, ptr %q) {
  %r = load i8, ptr %q
  ret i8 %r
}

; unknown: a load passes a store
define i8 @src(ptr %p, ptr %q) {
  %r = load i8, ptr %p
  store i8 0, ptr %q
  ret i8 %r
}
define i8 @tgt(ptr %p, ptr %q) {
  store i8 0, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

; refuted: a load is speculated
define i8 @src(ptr %p, i1 noundef %c) {
  br i1 %c, label %a, label %b
a:
  %r = load i8, ptr %p
  ret i8 0
b:
  ret i8 0
}
define i8 @tgt(ptr %p, i1 noundef %c) {
  %r = load i8, ptr %p
  ret i8 0
}

; proved: a loaded range
define i1 @src(ptr %p) {
  %a = load i8, ptr %p, !range !{i8 0, i8 2}
  %r = icmp ult i8 %a, 2
  ret i1 %r
}
define i1 @tgt(ptr %p) {
  ret i1 true
}

; refuted: a new range
define i8 @src(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt(ptr %p) {
  %r = load i8, ptr %p, !range !{i8 0, i8 2}
  ret i8 %r
}

; unknown: a new claim of invariance
define i8 @src(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt(ptr %p) {
  %r = load i8, ptr %p, !invariant.load !{}
  ret i8 %r
}

; refuted: a greater alignment
define i32 @src(ptr %p) {
  %r = load i32, ptr %p, align 1
  ret i32 %r
}
define i32 @tgt(ptr %p) {
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

; proved: the alignment of a stack slot
define void @src() {
  %p = alloca i64, align 8
  store i32 0, ptr %p, align 1
  ret void
}
define void @tgt() {
  %p = alloca i64, align 8
  store i32 0, ptr %p, align 8
  ret void
}

; proved: a pointer that was read is not null
define i1 @src(ptr %p) {
  %a = load i8, ptr %p
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt(ptr %p) {
  ret i1 false
}

; proved: a second load
define i8 @src(ptr %p) {
  %a = load i8, ptr %p
  %b = load i8, ptr %p
  %r = add i8 %a, %b
  ret i8 %r
}
define i8 @tgt(ptr %p) {
  %a = load i8, ptr %p
  %r = add i8 %a, %a
  ret i8 %r
}

; proved: a load of what was stored
define i8 @src(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %q
  ret i8 %x
}

; refuted: a store between may overlap
define i16 @src(ptr %p, i16 %x) {
  store i16 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %q
  %r = load i16, ptr %p
  ret i16 %r
}
define i16 @tgt(ptr %p, i16 %x) {
  store i16 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %q
  ret i16 %x
}

; refuted: a call between may write
declare void @use(i8)
define i8 @src(ptr %p) {
  store i8 1, ptr %p
  call void @use(i8 0)
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt(ptr %p) {
  store i8 1, ptr %p
  call void @use(i8 0)
  ret i8 1
}

; refuted: a volatile load may see anything
define i8 @src(ptr %p) {
  store i8 1, ptr %p
  %r = load volatile i8, ptr %p
  ret i8 %r
}
define i8 @tgt(ptr %p) {
  store i8 1, ptr %p
  %r = load volatile i8, ptr %p
  ret i8 1
}

; refuted: a store on another path
define i8 @src(ptr %p, i1 %c) {
  br i1 %c, label %a, label %b
a:
  store i8 1, ptr %p
  br label %b
b:
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt(ptr %p, i1 %c) {
  br i1 %c, label %a, label %b
a:
  store i8 1, ptr %p
  br label %b
b:
  ret i8 1
}
