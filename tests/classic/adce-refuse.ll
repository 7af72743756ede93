; With an odd %n this never returns, and nothing promises that it does.
define void @may_not_end(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %j = add i8 %i, 2
  %more = icmp ne i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @endless(i1 %c) {
entry:
  br i1 %c, label %spin, label %done
spin:
  br label %spin
done:
  ret void
}

; No block has live code, but the phi tells the ways apart.
define i8 @chooses(i1 %c) {
entry:
  br i1 %c, label %then, label %done
then:
  br label %done
done:
  %r = phi i8 [ 0, %entry ], [ 1, %then ]
  ret i8 %r
}
