; The division goes before the branch that guards it, and after the branch that uses it.
define i8 @guarded(i8 %a, i8 %b) {
entry:
  %safe = icmp ne i8 %b, 0
  br i1 %safe, label %divide, label %done
divide:
  %q = udiv i8 %a, %b
  switch i8 %q, label %done [ i8 0, label %zero ]
zero:
  br label %done
done:
  %unused = phi i8 [ 0, %entry ], [ %q, %divide ], [ 1, %zero ]
  ret i8 %a
}

define void @must_end(i8 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @hinted(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %j, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %done
body:
  %j = add i8 %i, 1
  br label %head, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
