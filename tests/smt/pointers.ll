; proved: offsets merge
define ptr @src(ptr %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 3
  %r = getelementptr inbounds i8, ptr %a, i64 -4
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 8
  ret ptr %r
}

; proved: a field gains nuw
define ptr @src(ptr %p) {
  %r = getelementptr inbounds {i64, i64}, ptr %p, i32 0, i32 1
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr inbounds nuw i8, ptr %p, i64 8
  ret ptr %r
}

; proved: an index that is not negative gains nuw
define ptr @src(ptr %p, i32 %i) {
  %w = zext i32 %i to i64
  %r = getelementptr inbounds [24 x i8], ptr %p, i64 %w
  ret ptr %r
}
define ptr @tgt(ptr %p, i32 %i) {
  %w = zext i32 %i to i64
  %r = getelementptr inbounds nuw [24 x i8], ptr %p, i64 %w
  ret ptr %r
}

; proved: a step splits
define ptr @src(ptr %p, i64 %i) {
  %r = getelementptr inbounds {i64, i64}, ptr %p, i64 %i, i32 1
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %i) {
  %a = getelementptr inbounds {i64, i64}, ptr %p, i64 %i
  %r = getelementptr inbounds nuw i8, ptr %a, i64 8
  ret ptr %r
}

; proved: variable offsets merge
define ptr @src(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %r = getelementptr inbounds i8, ptr %a, i64 %j
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %i, i64 %j) {
  %k = add i64 %i, %j
  %r = getelementptr inbounds i8, ptr %p, i64 %k
  ret ptr %r
}

; refuted: an offset may not split
define ptr @src(ptr %p, i64 %i, i64 %j) {
  %k = add nsw i64 %i, %j
  %r = getelementptr inbounds i8, ptr %p, i64 %k
  ret ptr %r
}
define ptr @tgt(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i8, ptr %p, i64 %i
  %r = getelementptr inbounds i8, ptr %a, i64 %j
  ret ptr %r
}

; proved: a difference of pointers
define i64 @src(ptr %p, i64 %i) {
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %a = ptrtoint ptr %q to i64
  %b = ptrtoint ptr %p to i64
  %r = sub i64 %a, %b
  ret i64 %r
}
define i64 @tgt(ptr %p, i64 %i) {
  %r = shl nsw i64 %i, 2
  ret i64 %r
}

; refuted: a new inbounds
define ptr @src(ptr %p) {
  %r = getelementptr nusw nuw i8, ptr %p, i64 1
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 1
  ret ptr %r
}

; proved: an address in bounds is not null
define i1 @src(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 -1
  %r = icmp eq ptr %a, null
  ret i1 %r
}
define i1 @tgt(ptr %p) {
  ret i1 false
}

; refuted: equal addresses may have different objects
define ptr @src(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt(ptr noundef %p, ptr noundef %q) {
  ret ptr %q
}

; refuted: an integer has no object
define ptr @src(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %r = inttoptr i64 %a to ptr
  ret ptr %r
}
define ptr @tgt(ptr %p) {
  ret ptr %p
}

; proved: inside a global
@g = global i64 0
define ptr @src() {
  ret ptr getelementptr (i8, ptr @g, i64 8)
}
define ptr @tgt() {
  ret ptr getelementptr inbounds (i8, ptr @g, i64 8)
}

; refuted: past a global
@g = global i64 0
define ptr @src() {
  ret ptr getelementptr (i8, ptr @g, i64 9)
}
define ptr @tgt() {
  ret ptr getelementptr inbounds (i8, ptr @g, i64 9)
}

; proved: two globals differ
@g = global i64 0
@h = global i64 0
define i1 @src() {
  %r = icmp eq ptr @g, @h
  ret i1 %r
}
define i1 @tgt() {
  ret i1 false
}

; refuted: the end of a global may be the start of another
@g = global i64 0
@h = global i64 0
define i1 @src() {
  %r = icmp eq ptr getelementptr (i8, ptr @g, i64 8), @h
  ret i1 %r
}
define i1 @tgt() {
  ret i1 false
}
