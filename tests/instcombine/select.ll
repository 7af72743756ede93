; Each function is named after the rule that it fires.

define i8 @select-true(i8 %x, i8 %y) {
  %r = select i1 true, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-false(i8 %x, i8 %y) {
  %r = select i1 false, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-same(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 %x
  ret i8 %r
}

define i1 @select-condition(i1 %c) {
  %r = select i1 %c, i1 true, i1 false
  ret i1 %r
}

define i1 @select-not-condition(i1 %c) {
  %r = select i1 %c, i1 false, i1 true
  ret i1 %r
}

define i8 @select-on-not(i1 %c, i8 %x, i8 %y) {
  %a = xor i1 %c, true
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}

define i32 @select-to-zext(i1 %c) {
  %r = select i1 %c, i32 1, i32 0
  ret i32 %r
}

define i8 @select-to-sext(i1 %c) {
  %r = select i1 %c, i8 -1, i8 0
  ret i8 %r
}

define i8 @select-to-zext-not(i1 %c) {
  %r = select i1 %c, i8 0, i8 1
  ret i8 %r
}

define i8 @select-to-sext-not(i1 %c) {
  %r = select i1 %c, i8 0, i8 -1
  ret i8 %r
}

define i8 @select-nested-true(i1 %c, i8 %x, i8 %y, i8 %z) {
  %a = select i1 %c, i8 %x, i8 %y
  %r = select i1 %c, i8 %a, i8 %z
  ret i8 %r
}

define i8 @select-nested-false(i1 %c, i8 %x, i8 %y, i8 %z) {
  %a = select i1 %c, i8 %y, i8 %z
  %r = select i1 %c, i8 %x, i8 %a
  ret i8 %r
}

define i8 @select-if-equal(i8 %x, i8 %y) {
  %a = icmp eq i8 %x, %y
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-if-unequal(i8 %x, i8 %y, ptr %p) {
  %a = icmp ne i8 %x, %y
  store i1 %a, ptr %p, align 1
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-to-smax(i8 %x, i8 %y) {
  %a = icmp sgt i8 %x, %y
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-to-smin(i8 %x, i8 %y) {
  %a = icmp slt i8 %x, %y
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-to-umax(i8 %x, i8 %y) {
  %a = icmp ugt i8 %x, %y
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}

define i8 @select-to-umin(i8 %x, i8 %y) {
  %a = icmp ult i8 %x, %y
  %r = select i1 %a, i8 %x, i8 %y
  ret i8 %r
}
