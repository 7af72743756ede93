; A loop that counts its odd trips in s, which nothing reads.
define i8 @f(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %next ]
  %s = phi i8 [ 0, %entry ], [ %u, %next ]
  %odd = trunc i8 %i to i1
  br i1 %odd, label %then, label %next
then:
  %t = add i8 %s, 1
  br label %next
next:
  %u = phi i8 [ %t, %then ], [ %s, %loop ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %n
}
