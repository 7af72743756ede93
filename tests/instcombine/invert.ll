; Each function is named after the fold that it fires, or that it must not.

declare void @use(i8)

define i8 @invert-predicate(i8 %x, i8 %y) {
  %c = icmp ne i8 %x, %y
  br i1 %c, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define i1 @a-returned-compare-stays(i8 %x, i8 %y) {
  %r = icmp ne i8 %x, %y
  br i1 %r, label %yes, label %no
yes:
  call void @use(i8 0)
  br label %no
no:
  ret i1 %r
}

define i8 @branch-on-not(i1 %c) {
  %n = xor i1 %c, true
  br i1 %n, label %yes, label %no, !prof !0
yes:
  ret i8 1
no:
  ret i8 2
}

define i8 @absorb-not(i1 %c, i8 %x) {
  %n = xor i8 %x, -1
  call void @use(i8 %n)
  %s = select i1 %c, i8 %n, i8 5
  %r = xor i8 %s, -1
  ret i8 %r
}

define i1 @invert-shared-compare(i8 %x, i8 %y, i8 %a, i8 %b) {
  %c = icmp ult i8 %x, %y
  %s = select i1 %c, i8 %a, i8 %b
  call void @use(i8 %s)
  %r = xor i1 %c, true
  ret i1 %r
}

define i8 @not-into-users(i1 %c, i8 %x, i8 %a, i8 %b) {
  %n = xor i1 %c, true
  %d = icmp eq i8 %x, 0
  %e = and i1 %d, %n
  %r = select i1 %e, i8 %a, i8 %b
  ret i8 %r
}

!0 = !{!"branch_weights", i32 1, i32 9}
