declare void @see(i8)

; %k may be undef, so it is frozen. No flag is kept.
define void @symbolic(i8 %start, i8 %k) {
entry:
  br label %loop
loop:
  %n = phi i2 [ 0, %entry ], [ %m, %loop ]
  %i = phi i8 [ %start, %entry ], [ %j, %loop ]
  %j = sub nsw i8 %i, 3
  %x = mul nsw i8 %k, %j
  %y = sub i8 5, %x
  %z = shl i8 %y, 2
  call void @see(i8 %z)
  %m = add i2 %n, 1
  %more = icmp ne i2 %m, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An index that never wraps takes the same steps when it is widened.
define void @widened(ptr %a, i8 %start, i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ %start, %entry ], [ %j, %body ]
  %more = icmp slt i8 %i, %n
  br i1 %more, label %body, label %done
body:
  %wide = sext i8 %i to i64
  %p = getelementptr inbounds [8 x i16], ptr %a, i64 0, i64 %wide
  store i16 1, ptr %p
  %j = add nsw i8 %i, 1
  br label %head
done:
  ret void
}

; The inner variable starts at a multiple of the outer one.
define i8 @nested() {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %i1, %next ]
  br label %inner
inner:
  %j = phi i8 [ %i, %outer ], [ %j1, %inner ]
  %x = mul i8 %j, 5
  call void @see(i8 %x)
  %j1 = add i8 %j, 1
  %more = icmp ult i8 %j1, 4
  br i1 %more, label %inner, label %next
next:
  %i1 = add i8 %i, 1
  %again = icmp ult i8 %i1, 3
  br i1 %again, label %outer, label %done
done:
  ret i8 %x
}
