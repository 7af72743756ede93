; Dead code, phis, operand order, vectors, and what has to be left alone.

declare void @use(i8)
declare i8 @pure(i8) nounwind willreturn memory(none)
declare i8 @may_loop(i8) nounwind memory(none)

define i8 @dead-chain(i8 %x, ptr %p) {
  %a = mul i8 %x, %x
  %b = call i8 @pure(i8 %a)
  %c = call i8 @may_loop(i8 %x)
  %d = load volatile i8, ptr %p
  ret i8 %x
}

define i8 @unreachable-code-uses-itself(i8 %x) {
entry:
  br label %exit
never:
  %a = add i8 %a, 1
  br label %exit
exit:
  %r = phi i8 [ %x, %entry ], [ %a, %never ]
  ret i8 %r
}

define i8 @constant-branch(i8 %x, i8 %y) {
entry:
  %c = icmp eq i8 1, 2
  br i1 %c, label %never, label %exit
never:
  call void @use(i8 %y)
  br label %exit
exit:
  %r = phi i8 [ %x, %entry ], [ %y, %never ]
  ret i8 %r
}

define i8 @undef-does-not-become-poison(i1 %c, i8 %x) {
entry:
  br i1 %c, label %side, label %exit
side:
  br label %exit
exit:
  %r = phi i8 [ %x, %entry ], [ undef, %side ]
  ret i8 %r
}

define void @unused-counter(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define i1 @constant-goes-right(i8 %x) {
  %r = icmp sgt i8 7, %x
  ret i1 %r
}

define i8 @cast-goes-right(i4 %x, i8 %y) {
  %a = sext i4 %x to i8
  %r = mul i8 %a, %y
  ret i8 %r
}

define i8 @musttail-stays(i8 %x) {
  %r = musttail call i8 @pure(i8 1)
  ret i8 %r
}

define i8 @nsw-is-dropped-when-the-constants-overflow(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = add nsw i8 %a, 100
  ret i8 %r
}

define i8 @second-use-blocks-the-fold(i8 %x) {
  %a = add i8 %x, 1
  call void @use(i8 %a)
  %r = mul i8 %a, 3
  ret i8 %r
}

define <vscale x 4 x i32> @scalable(<vscale x 4 x i32> %x) {
  %r = mul <vscale x 4 x i32> %x, splat (i32 8)
  ret <vscale x 4 x i32> %r
}

define <2 x i8> @poison-lane(<2 x i8> %x) {
  %r = add <2 x i8> %x, <i8 0, i8 poison>
  ret <2 x i8> %r
}

define i300 @wide(i300 %x) {
  %r = udiv i300 %x, 1361129467683753853853498429727072845824
  ret i300 %r
}

define ptr @equal-pointers-are-not-exchanged(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
