declare void @see(i8)
declare i8 @may_throw()
declare i32 @personality(...)

; The first loses nsw, because the second made no such promise.
define i8 @both_arms(i8 %a, i8 %b, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %x = add nsw i8 %a, %b
  br label %join
right:
  %y = add i8 %b, %a
  br label %join
join:
  %z = add i8 %a, %b
  %twice = add i8 %a, %b
  %r = xor i8 %z, %twice
  ret i8 %r
}

define void @invariant(i8 %a, i2 %n) {
entry:
  br label %loop
loop:
  %i = phi i2 [ 0, %entry ], [ %j, %loop ]
  %x = mul i8 %a, 3
  call void @see(i8 %x)
  %j = add i2 %i, 1
  %more = icmp ult i2 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Two expressions share the block that goes on the switch's two edges.
define i8 @cases(i8 %a, i8 %k) {
entry:
  switch i8 %k, label %other [ i8 0, label %join
                               i8 1, label %join ]
other:
  %x = mul i8 %a, 3
  %y = mul i8 %a, 5
  br label %join
unreached:
  br label %join
join:
  %old = phi i8 [ 0, %entry ], [ 0, %entry ], [ %x, %other ], [ 1, %unreached ]
  %p = mul i8 %a, 3
  %q = mul i8 %a, 5
  %sum = add i8 %p, %q
  %r = add i8 %sum, %old
  ret i8 %r
}

define i8 @after_invoke(i1 %c) personality ptr @personality {
entry:
  %a = invoke i8 @may_throw() to label %loop unwind label %pad
loop:
  %first = phi i1 [ true, %entry ], [ false, %loop ]
  %x = mul i8 %a, 3
  br i1 %first, label %loop, label %done
done:
  ret i8 %x
pad:
  %exception = landingpad { ptr, i32 } cleanup
  ret i8 0
}
