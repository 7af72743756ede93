declare void @see(i8)

define void @f(ptr %a, i8 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %next ]
  %square = mul i8 %i, %i
  ; %i may wrap, and then the address jumps back.
  %wide = sext i8 %i to i64
  %p = getelementptr i16, ptr %a, i64 %wide
  store i8 %square, ptr %p
  br i1 %c, label %rare, label %next
rare:
  %x = mul i8 %i, 3
  call void @see(i8 %x)
  br label %next
next:
  %j = add i8 %i, 1
  %more = icmp ne i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @two_ways_in(i1 %c) {
entry:
  br i1 %c, label %other, label %loop
other:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ 1, %other ], [ %j, %loop ]
  %x = mul i8 %i, 3
  %j = add i8 %i, 1
  %more = icmp ne i8 %j, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}
