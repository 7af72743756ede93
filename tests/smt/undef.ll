; proved: one use refines two
define i8 @src(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

; refuted: two uses do not refine one
define i8 @src(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

; proved: two uses of a defined value
define i8 @src(i8 noundef %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @tgt(i8 noundef %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

; refuted: two uses of a value that is computed from undef
define i8 @src() {
  ret i8 0
}
define i8 @tgt() {
  %u = and i8 undef, 1
  %r = sub i8 %u, %u
  ret i8 %r
}

; plain: two uses of a frozen value
define i8 @src(i8 %x) {
  ret i8 0
}
define i8 @tgt(i8 %x) {
  %u = freeze i8 %x
  %r = sub i8 %u, %u
  ret i8 %r
}

; proved: undef can be anything
define i32 @src(i32 %x, i1 %c) {
  %r = select i1 %c, i32 undef, i32 7
  ret i32 %r
}
define i32 @tgt(i32 %x, i1 %c) {
  %r = select i1 %c, i32 9, i32 7
  ret i32 %r
}

; refuted: undef cannot be poison
define i8 @src(i8 %x, i1 %c) {
  %r = select i1 %c, i8 undef, i8 %x
  ret i8 %r
}
define i8 @tgt(i8 %x, i1 %c) {
  ret i8 %x
}

; refuted: undef does not refine its freezing
define i8 @src() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @tgt() {
  ret i8 undef
}

; refuted: a freeze stays even where nothing is poison
define i8 @src(i1 noundef %c) {
  %u = select i1 %c, i8 undef, i8 0
  %r = freeze i8 %u
  ret i8 %r
}
define i8 @tgt(i1 noundef %c) {
  %r = select i1 %c, i8 undef, i8 0
  ret i8 %r
}

; proved: a freeze may be added
define i8 @src(i8 %x) {
  ret i8 %x
}
define i8 @tgt(i8 %x) {
  %r = freeze i8 %x
  ret i8 %r
}

; proved: a freeze moves up
define i8 @src(i8 %x) {
  %a = add i8 %x, 1
  %r = freeze i8 %a
  ret i8 %r
}
define i8 @tgt(i8 %x) {
  %a = freeze i8 %x
  %r = add i8 %a, 1
  ret i8 %r
}

; refuted: a new noundef argument
declare void @use(i8)
define void @src(i8 %x) {
  call void @use(i8 %x)
  ret void
}
define void @tgt(i8 %x) {
  call void @use(i8 noundef %x)
  ret void
}
