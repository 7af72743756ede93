; proved: a diamond becomes a select
define i8 @src(i1 %c, i8 %x, i8 %y) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %r = phi i8 [ %x, %0 ], [ %y, %a ]
  ret i8 %r
}
define i8 @tgt(i1 %c, i8 %x, i8 %y) {
  %r = select i1 %c, i8 %y, i8 %x
  ret i8 %r
}

; refuted: a select may not become a branch
define i8 @src(i1 %c) {
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}
define i8 @tgt(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 2
}

; refuted: a branch on undef
define i8 @src() {
  ret i8 1
}
define i8 @tgt() {
  br i1 undef, label %a, label %a
a:
  ret i8 1
}

; proved: an unreachable default
define i8 @src(i8 %x) {
  switch i8 %x, label %d [ i8 1, label %a i8 2, label %b ]
a:
  ret i8 2
b:
  ret i8 3
d:
  unreachable
}
define i8 @tgt(i8 %x) {
  %r = add nuw i8 %x, 1
  ret i8 %r
}

; unknown: a loop
define void @src() {
  ret void
}
define void @tgt() {
  br label %a
a:
  br label %a
}
